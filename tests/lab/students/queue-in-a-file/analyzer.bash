#!/usr/bin/env bash
die() { echo "$1" >&2; exit 1; }

tokenize() {
  [[ $1 =~ \.html?$ && -f $1 ]] || die "give an HTML file"
  perl -0777 -pe 's/<!--.*?-->/ /gs' "$1" | tr '\n' ' ' |
    sed 's/.*<body[^>]*>//; s/<\/body>.*//; s/<[^>]*>/ /g; s/&[^; ]*;/ /g' |
    tr -cs A-Za-z '\n' | tr A-Z a-z | grep . | grep -vxFf stopwords.txt |
    sort | uniq -c | sort -rn > "/tmp/$USER/tokenizer.txt"
}

links() {
  find "/tmp/$USER/data" -name '*.htm*' | while read -r page; do
    echo "$page -> $(xmlgrep a/@href "$page" | paste -sd,)"
  done > "/tmp/$USER/outgoinglinks.txt"
}

case $1 in
  tokenizer-stopwords-removed) tokenize "$2" ;;
  show-outgoing-links) links ;;
  *) die "unknown option" ;;
esac
