#!/usr/bin/env bash
# Usage: fetch.sh HOST PORT PATH > body
# The lab's own exchange for one URL: send a request, read the status, cut off the head.
# Exits 1, with the cause on stderr, unless the status is 200.
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 3)) || usage 'HOST PORT PATH > body'
host=$1 port=$2 path=$3

fail() {
  echo "$1" >&2
  exit 1
}

# Lines end in CR LF, or Apache answers 400. HTTP/1.0 rules out a body in chunks.
send_request() {
  local authority=$host
  [[ $host != *:* ]] || authority="[$host]"
  [[ $port == 80 ]] || authority+=":$port"
  printf 'GET %s HTTP/1.0\r\nHost: %s\r\n\r\n' "$path" "$authority" >&5
}

read_head() {
  local status line
  read -r -t 20 _ status _ <&5 || fail 'no reply'
  status=${status%$'\r'}
  [[ $status == 200 ]] || fail "status $status"
  while IFS= read -r -t 20 line <&5 || fail 'no reply'; [[ -n ${line%$'\r'} ]]; do :; done
}

[[ $path =~ ^/[[:graph:]]*$ ]] || usage 'HOST PORT PATH > body'
exec 5<>"/dev/tcp/$host/$port" || exit 1
trap 'exec 5>&-' EXIT
send_request
read_head
cat <&5
