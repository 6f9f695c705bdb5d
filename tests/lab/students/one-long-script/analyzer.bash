#!/bin/bash
if [ "$1" = tokenizer-stopwords-removed ]; then
  sed 's/<.*>//g' $2 | tr -d 0-9 | tr ' ' '\n' | grep . | grep -vwf stopwords.txt | sort | uniq -c | sort -rn
elif [ "$1" = show-outgoing-links ]; then
  echo "not finished"
fi
