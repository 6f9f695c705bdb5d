#!/usr/bin/env bash
# Usage: words.sh [--references] < text
# Writes a "COUNT WORD" line for each word, in byte order of the words. A word is a run of
# letters, in lower case. Bytes outside ASCII count as letters here; `fold` sorts them out later.
# With --references, "Caf&eacute;" stays in one piece and keeps its case, for `fold` to decode.
lib=$(dirname "$0")
source "$lib/common.sh"

one_word_a_line() {
  # Given "Web's a big web", with a comma for each line break:
  tr -cs 'A-Za-z\200-\377' '\n' | # Web, s, a, big, web
    tr '[:upper:]' '[:lower:]'    # web, s, a, big, web
}

count() {
  "$AWK" -f "$lib/words.awk" | # 2 web, 1 s, 1 a, 1 big
    sort -t ' ' -k2            # 1 a, 1 big, 1 s, 2 web
}

case ${*:-} in
  '') one_word_a_line | count ;;
  --references) tr -cs 'A-Za-z0-9&#;\200-\377' '\n' | count ;;
  *) usage '[--references] < text' ;;
esac
