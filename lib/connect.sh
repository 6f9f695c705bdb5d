#!/usr/bin/env bash
# Usage: connect.sh HOST PORT < requests > replies
# Carries bytes to a server and back until the server closes. For https, the bytes are TLS records.
# Says so on stderr once the connection stands; on failure, says why there and exits 1.
#
#     printf 'GET / HTTP/1.0\r\nHost: localhost\r\n\r\n' | connect.sh localhost 80
#
# /dev/tcp has no time-out of its own: the caller holds the deadline, and kills this script.
(($# == 2)) || {
  echo 'usage: connect.sh HOST PORT < requests > replies' >&2
  exit 2
}
host=$1 port=$2

exec 5<>"/dev/tcp/$host/$port" || exit 1
echo connected >&2
# The sender lets go of stdout, or the caller would never see the server close.
cat <&0 >&5 2>/dev/null &
exec cat <&5
