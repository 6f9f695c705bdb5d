#!/usr/bin/env bash
# Usage: watcher.sh FOLDER < lifeline
# Waits for the end of stdin, which comes however the caller ends, kill -9 included.
# Then it stops its own process group and removes the scratch FOLDER.
# Start it as the leader of a new group, and start all other scripts in that group.
(($# == 1)) || {
  echo 'usage: watcher.sh FOLDER < lifeline' >&2
  exit 2
}
folder=$1

clean_up() {
  kill -TERM -- -$$
  rm -rf -- "$folder"
  kill -KILL -- -$$ # Whatever would not stop, and this script with it.
}

trap '' INT TERM HUP QUIT PIPE # It must outlive whatever stops the others.
trap clean_up EXIT
read -r
