#!/usr/bin/env bash
# Usage: links.sh [--batch] [TAG.ATTRIBUTE...] < page
# Writes a row for each tag that has a wanted attribute (by default a.href link.href script.src):
#
#     Hi <A class=x HREF='b.html'>     gives     3<tab>a<tab>href=b.html
#
# That is the byte offset of the tag's "<", its name, and NAME=VALUE for each wanted attribute.
# Values are raw, except that tabs and line breaks become &#9; &#10; and &#13;.
# *.id wants id in every tag, and style.#text the text of a style element.
# A TAG alone, such as template, gives a row for each of its start tags and end tags.
# With --batch, stdin names one file a line, and a blank line ends each file's rows.
lib=. && [[ $0 == */* ]] && lib=${0%/*} # Quicker than dirname, for a script run so often.
source "$lib/common.sh"

batch=0
if [[ ${1:-} == --batch ]]; then batch=1 && shift; fi
(($#)) || set -- a.href link.href script.src
pairs='^(([a-z][a-z0-9]*|[a-z0-9*]+\.[a-z#:-]+) )+$'
[[ "$* " =~ $pairs ]] || usage '[--batch] [TAG.ATTRIBUTE...] < page'

tokenize "$lib/links.awk" -v batch=$batch -v wanted="$*"
