#!/bin/bash
source "$(dirname "$0")/web.inc"
[[ $# == 2 && $2 =~ ^[0-9]+$ ]] || { echo "usage: crawler URL DEPTH"; exit 2; }
parse "$1"
declare -A depth_of=([$path]=0)
pages=("$path")
mkdir -p "/tmp/$USER/data"
: > "/tmp/$USER/brokenurls.txt"
while ((${#pages[@]})); do
  page=${pages[0]} pages=("${pages[@]:1}")
  save "$page" || continue
  ((depth_of[$page] < $2)) || continue
  links "$file" | while read -r link; do
    link=$(absolute "$link" "$page") || continue
    [[ ${depth_of[$link]} ]] && continue
    depth_of[$link]=$((${depth_of[$page]} + 1))
    pages+=("$link")
  done
done
