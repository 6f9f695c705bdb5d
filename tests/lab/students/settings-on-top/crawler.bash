#!/bin/bash
# change these two to crawl another site
SITE="www.example.org"
MAXDEPTH=2

DIR=/tmp/$USER/data/$SITE
mkdir -p $DIR
rm -f /tmp/$USER/brokenurl.txt

get()
{
    exec 3<>/dev/tcp/$SITE/80
    echo -e "GET /$1 HTTP/1.0\nHost: $SITE\n" >&3
    cat <&3 > /tmp/answer.$$
    exec 3>&-
}

todo="index.html"
seen=""
level=0
while [ $level -le $MAXDEPTH ]
do
    later=""
    for page in $todo
    do
        echo "$seen" | grep -q "$page" && continue
        seen="$seen $page"
        get $page
        if [ "$(head -1 /tmp/answer.$$ | awk '{print $2}')" != 200 ]
        then
            echo "$SITE/$page" >> /tmp/$USER/brokenurl.txt
            continue
        fi
        grep -q "Content-Type: text" /tmp/answer.$$ || continue
        mkdir -p $DIR/$(dirname $page)
        # the header is 10 lines
        tail -n +11 /tmp/answer.$$ > $DIR/$page
        for l in $(grep -o 'href="[^"]*' $DIR/$page | cut -c7- | grep -v : | cut -d'#' -f1)
        do
            case $page in
                */*) later="$later $(dirname $page)/$l" ;;
                *) later="$later $l" ;;
            esac
        done
    done
    todo=$later
    level=$((level+1))
done
rm /tmp/answer.$$
