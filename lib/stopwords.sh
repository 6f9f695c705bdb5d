#!/usr/bin/env bash
# Usage: stopwords.sh LIST < counts
# Drops the "COUNT WORD" lines whose word is in the file LIST, which has one word a line.
lib=$(dirname "$0")
source "$lib/common.sh"

[[ $# == 1 && -r $1 ]] || usage 'LIST < counts'

# Through the environment, since awk would read escapes in a name given with -v.
LIST=$1 exec "$AWK" -f "$lib/stopwords.awk"
