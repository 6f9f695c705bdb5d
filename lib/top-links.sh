#!/usr/bin/env bash
# Usage: top-links.sh < urls
# Reads one URL a line. Writes "COUNT URL" lines: most frequent first, ties in byte order.
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 0)) || usage '< urls'

# Given b, a, b:
sort |            # a, b, b
  uniq -c |       # "      1 a", "      2 b"
  sed 's/^ *//' | # 1 a, 2 b
  bash "$lib/rank.sh"
