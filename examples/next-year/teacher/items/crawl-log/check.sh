#!/usr/bin/env bash
# Compares the log with the server's own, whose lines read METHOD PATH STATUS.
[[ -s crawl.log ]] || { echo 'there is no crawl.log, or it is empty' && exit 1; }
awk '$1 == "GET" { print $3, $2 }' "$REQUESTS" | diff - crawl.log
