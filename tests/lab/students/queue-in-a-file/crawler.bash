#!/usr/bin/env bash
usage() { echo "usage: $0 URL DEPTH" >&2; exit 1; }
[ $# -eq 2 ] || usage
case $2 in ''|*[!0-9]*) usage ;; esac

work=/tmp/${USER}_crawl
mkdir -p "$work" "/tmp/$USER/data"
cleanup() { rm -rf "$work"; }
trap cleanup EXIT INT TERM HUP

url=${1#http://}
host=${url%%/*}
first=/${url#"$host"}
first=/${first##/*(/)}
first=$(echo "$first" | tr -s /)
top=${first%/*}/
: > "/tmp/$USER/brokenurls.txt"

download() {
  exec 4<>"/dev/tcp/$host/80"
  printf 'GET %s HTTP/1.1\r\nHost: %s\r\nConnection: close\r\n\r\n' "$1" "$host" >&4
  reply=$(cat <&4)
  exec 4>&-
}

find_links() {
  tr '\n' ' ' | grep -oE "<(a|link|script) [^>]*" | sed -nE "s/.*(href|src)=[\"']([^\"'#]*).*/\2/p" | tr -d ' '
}

queue=("0 $first")
echo "$first" > "$work/visited"
for ((i = 0; i < ${#queue[@]}; i++)); do
  read -r depth path <<< "${queue[i]}"
  download "$path"
  if [[ ${reply:9:3} != 200 ]]; then
    echo "$host$path" >> "/tmp/$USER/brokenurls.txt"
    continue
  fi
  type=$(grep -im1 '^content-type' <<< "$reply" | tr -d '\r' | cut -d' ' -f2-)
  [ "$type" = text/html ] || [ "$type" = text/plain ] || continue
  file=/tmp/$USER/data/$host$path
  [[ $file == */ ]] && file+=index.html
  mkdir -p "$(dirname "$file")"
  echo "$reply" > "$file"
  ((depth < $2)) || continue
  for link in $(find_links < "$file"); do
    case $link in
      "http://$host"/* | "$host"/*) link=${link#*"$host"} ;;
      *:*) continue ;;
      /*) ;;
      *) link=${path%/*}/$link ;;
    esac
    [[ $link == */ ]] && slash=/ || slash=
    link=$(realpath -ms "$link" | sed 's,/$,,')$slash
    [[ $link == "$top"* ]] || continue
    grep -qxF "$link" "$work/visited" 2>/dev/null && continue
    echo "$link" >> "$work/visited"
    queue+=("$((depth + 1)) $link")
  done
done
