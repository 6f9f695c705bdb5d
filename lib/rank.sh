#!/usr/bin/env bash
# Usage: rank.sh < counts
# Sorts "COUNT WORD" lines: most frequent first, ties in byte order (for UTF-8, code point order).
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 0)) || usage '< counts'

exec sort -k1,1nr -k2
