parse() {
  [[ ${1#http://} =~ ([^/]*)/?(.*) ]]
  host=${BASH_REMATCH[1]} path=/${BASH_REMATCH[2]}
  base=${path%/*}/
}

save() {
  local head
  exec 3<>/dev/tcp/$host/80
  printf 'GET %s HTTP/1.1\r\nHost: %s\r\n\r\n' "$1" "$host" >&3
  while read -r line <&3 && [[ $line != $'\r' ]]; do head+=$line; done
  [[ $head == HTTP/1.?\ 200* ]] || { echo "$host$1" >> "/tmp/$USER/brokenurls.txt"; return 1; }
  [[ $head == *Type:\ text/* ]] || return 1
  file=/tmp/$USER/data/$host${1/%\//\/index.html}
  mkdir -p "${file%/*}"
  cat <&3 > "$file"
}

links() {
  tr -d '\n' < "$1" | grep -oE "(href|src)=[\"'][^\"'#]+" | cut -d= -f2- | cut -c2-
}

absolute() {
  local link=$1
  [[ $link =~ ^(http://)?$host(/.*) ]] && link=${BASH_REMATCH[2]}
  [[ $link == *:* ]] && return 1
  [[ $link == /* ]] || link=${2%/*}/$link
  link=$(sed -E ':a; s,/[^/.]+/\.\./,/,; s,/\./,/,; ta' <<< "$link")
  [[ $link == "$base"* ]] && echo "$link"
}
