#!/bin/bash
read -p "Server: " server
read -p "How deep: " deep
mkdir -p /tmp/$USER/data/$server

function crawl() {
  local page=$1 d=$2 link
  [ -e /tmp/$USER/data/$server/$page ] && return
  exec 5<>/dev/tcp/$server/80
  echo -e "GET /$page HTTP/1.1\nConnection: close\n" >&5
  local text=$(cat <&5)
  if ! echo "$text" | head -1 | grep -q OK; then
    echo http://$server/$page >> /tmp/$USER/brokenurls.txt
    return
  fi
  mkdir -p $(dirname /tmp/$USER/data/$server/$page)
  echo "$text" | sed '1,/^\r$/d' > /tmp/$USER/data/$server/$page
  [ $d -eq $deep ] && return
  for link in $(echo "$text" | sed -n 's/.*href="\(.*\)".*/\1/p' | grep -v :); do
    crawl $link $((d+1))
  done
}
crawl index.html 0
