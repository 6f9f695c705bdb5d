#!/usr/bin/env bash
# Usage: outgoing.sh < rows
# Reads HOST<tab>PAGE<tab>LINK rows, each page's together. Writes "PAGE -> LINK, LINK" lines, sorted
# by page, with each link that leads to another web page once, in the order given.
# Left out: "#part" alone, schemes other than http and https, and the types in filetypes.txt.
lib=$(dirname "$0")
source "$lib/common.sh"

(($# == 0)) || usage '< rows'

# Given the rows  h b x.html,  h b x.pdf,  h a y,  h a z,  h a y:
TYPES=$lib/filetypes.txt "$AWK" -f "$lib/outgoing.awk" | # b<tab>x.html    a<tab>y, z
  sort -t $'\t' -k1,1 |                                  # a<tab>y, z      b<tab>x.html
  sed $'s/\t/ -> /'                                      # a -> y, z       b -> x.html
