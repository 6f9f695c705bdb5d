#!/usr/bin/env bash
# Usage: supervisor.sh OUTPUT FOLDER COMMAND...
# Runs COMMAND in FOLDER as a terminal would, in a process group of its own, with all its output on
# descriptor OUTPUT and its input from ~/.tools/typed. Talks with the grader in lines:
#   stdout  "ready", then "sent" after each signal, and the command's status when it ends
#   stdin   "go", then names of signals; at its end, the command is killed
eval "exec 3>&$1 $1>&-"
cd -- "$2" || exit
echo ready
read -r _ || exit

set -m # Without job control, a background command would ignore Ctrl-C.
"${@:3}" <~/.tools/typed >&3 2>&3 3>&- &
job=$!
set +m
exec 2>/dev/null 3>&-

{
  while read -r signal; do
    kill -s "$signal" -- "-$job"
    echo sent
  done
  kill -s KILL -- "-$job"
} <&0 &

wait "$job"
echo "$?"
wait
