# links.awk: a row for each tag that has a wanted attribute. Runs after html.awk; see links.sh.
BEGIN {
  for (i = 1; i <= split(wanted, pairs, " "); i++) {
    split(pairs[i], pair, ".")
    if (pair[2] == "#text") text_wanted[pair[1]] = 1
    else                    names_wanted[pair[1]] = names_wanted[pair[1]] " " pair[2]
  }
}
{ bytes_read += length($0) }

# Only for speed: an end tag has no row, and a tag that was seen before has the same row again.
/^\/[a-z]+>/ { next }
NF > 1 && FNR > 1 && ($1 in seen || learn_plain_tag() || learn_tag()) {
  if (seen[$1] != "") print offset() seen[$1]
  next
}
function learn_tag() { if (is_ordinary_tag()) { read_markup(); return remember(row()) } }
BEGIN { PLAIN = "[^\"'\t\n\r]*[^\"'=\t\n\r]"  # As in <a id="x" href='y'>.
        PLAIN = "^[a-z][a-z0-9]*( [a-z-]+=(\"" PLAIN "\"|'" PLAIN "'))+ ?/?$" }
function learn_plain_tag(    names, total, i, value, fields) {
  tag = substr($1, 1, index($1, " ") - 1)
  if (tag ~ RAW || length($1) > LONGEST || $1 !~ PLAIN) return 0
  total = split(names_wanted[tag] names_wanted["*"], names, " ")
  for (i = 1; i <= total; i++) {
    if (!index($1, names[i]) || !match($1, " " names[i] "=[\"']")) continue
    split(substr($1, RSTART), value, substr($1, RSTART + RLENGTH - 1, 1))
    fields = fields "\t" names[i] "=" value[2]
  }
  return remember(fields == "" ? "" : "\t" tag fields)
}

FNR > 1        { print_rows(offset()) }
at_page_end()  { end_page() }

function offset() { return bytes_read - length($0) + FNR - 2 }  # No piece holds its own "<".

function print_rows(start,    tag_row, raw, total, i, prints_text) {
  read_markup()
  if ((tag_row = row()) != "") print start tag_row
  if (!opens_raw) return
  if ((prints_text = tag in text_wanted)) printf "%s\t%s\t#text=", start, tag
  total = read_raw_text(raw)
  for (i = 1; prints_text && i <= total; i++) {
    gsub(/&/, "\\&amp;", raw[i])  # Raw text has no references, so none may be read into it.
    printf "%s%s", on_one_line(raw[i]), (i == total ? "\n" : "")
  }
}

function row(    names, total, i, fields) {
  total = split(names_wanted[tag] names_wanted["*"], names, " ")
  for (i = 1; i <= total; i++)
    if (names[i] in attributes)
      fields = fields "\t" names[i] "=" on_one_line(substr(attributes[names[i]], 1, LONGEST))
  return fields != "" && tag ~ /^[a-z]/ ? "\t" tag fields : ""
}

function on_one_line(value) {
  gsub(/\t/, "\\&#9;", value); gsub(/\n/, "\\&#10;", value); gsub(/\r/, "\\&#13;", value)
  return value
}
