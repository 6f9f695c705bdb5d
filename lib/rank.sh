#!/usr/bin/env bash
# Usage: rank.sh < counts
# Sorts "COUNT WORD" lines: most frequent first, ties in byte order (for UTF-8, code point order).
source "$(dirname "$0")/common.sh"

(($# == 0)) || usage '< counts'

exec sort -t ' ' -k1,1nr -k2
