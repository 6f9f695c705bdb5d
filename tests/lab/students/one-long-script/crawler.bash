#!/bin/bash
if [ -z "$2" ]; then echo "Give URL and DEPTH"; exit 1; fi
host=$(echo $1 | sed 's,http://,,' | cut -d/ -f1)
list="/$(echo $1 | sed 's,http://,,' | cut -s -d/ -f2-)"
mkdir -p /tmp/$USER/data/$host
> /tmp/$USER/brokenurls.txt
for d in $(seq 0 $2); do
  new=""
  for p in $list; do
    exec 5<>/dev/tcp/$host/80
    printf "GET $p HTTP/1.0\r\nHost: $host\r\n\r\n" >&5
    read v code rest <&5
    if [ $code != 200 ]; then echo $host$p >> /tmp/$USER/brokenurls.txt; continue; fi
    f=/tmp/$USER/data/$host$p
    [ ${p: -1} = / ] && f=${f}index.html
    mkdir -p $(dirname $f)
    while read line <&5; do [ "$line" = $'\r' ] && break; done
    cat <&5 > $f
    for l in $(grep -o 'HREF="[^"]*"' $f | cut -d'"' -f2); do
      new="$new /$l"
    done
  done
  list=$new
done
