#!/usr/bin/env bash
# Usage: words-classic.sh < text
# Writes the same as words.sh, the classic way. It is shorter, but sorts every word of the text.
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 0)) || usage '< text'

tr -cs 'A-Za-z\200-\377' '\n' | tr '[:upper:]' '[:lower:]' |
  sort | uniq -c |
  sed -e '/[0-9] $/d' -e 's/^ *//' # Without the empty word, and without uniq's padding.
