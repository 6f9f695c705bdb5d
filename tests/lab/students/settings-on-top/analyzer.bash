#!/bin/bash
words()
{
    cd /tmp/$USER/data
    [ -f "$1" ] || { echo "no file $1"; exit; }
    tr '\n' ' ' < $1 | sed 's/.*<body[^>]*>//; s/<\/body>.*//; s/<!--.*-->//g; s/<[^>]*>/ /g; s/&[a-z#0-9]*;/ /g' |
        tr A-Z a-z | grep -o '[a-z]*' | grep -vxFf $OLDPWD/stopwords.txt |
        sort | uniq -c | sort -rn | awk '{print $2, $1}' > ../tokenizer.txt
}

case $1 in
    --tokenizer-stopwords-removed) words $2 ;;
    --show-outgoing-links)
        for f in $(find /tmp/$USER/data -name '*.html' -o -name '*.htm')
        do
            echo "$(basename $f) -> $(grep -o '<a [^>]*href="[^"]*' $f | sed 's/.*"//' | grep -v 'pdf$' | paste -sd,)"
        done > /tmp/$USER/outgoing_links.txt ;;
    *) echo "unknown option" ;;
esac
