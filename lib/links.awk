# links.awk: a row for each tag that has a wanted attribute. Runs after html.awk; see links.sh.
BEGIN {
  for (i = 1; i <= split(wanted, pairs, " "); i++) {
    split(pairs[i], pair, ".")
    if      (pair[2] == "")       always_wanted[pair[1]] = always_wanted["/" pair[1]] = 1
    else if (pair[2] == "#text")  text_wanted[pair[1]] = 1
    else                          names_wanted[pair[1]] = names_wanted[pair[1]] " " pair[2]
  }
}
{ bytes_read += length($0) }

# Only for speed: a tag that was seen before has the same row again, which is mostly none.
$1 in has_no_row && NF > 1 { next }
NF > 1 && FNR > 1 && ($1 in seen || learn_by_shape() || learn_tag()) {
  if (seen[$1] == "") has_no_row[$1] = 1
  else                print offset() seen[$1]
  next
}
function learn_tag() { if (is_ordinary_tag()) { read_markup(); return remember(row()) } }

# Only for speed: cut at its quotes, <a id="x" href="y"> has its values in part[2] and part[4].
# The rest is its shape, `a id=> href=>`. All tags of one shape have their values in the same parts.
function learn_by_shape(    part, total, shape, i, place, fields) {
  total = split($1, part, index($1, "\"") ? "\"" : "'")
  if (total % 2 == 0 || length($1) > LONGEST) return 0
  if (index($1, "\t") || index($1, "\n") || index($1, "\r")) return 0
  shape = part[1]
  for (i = 3; i <= total; i += 2) shape = shape ">" part[i]
  if (!(shape in places)) places[shape] = places_in(shape)
  total = split(places[shape], place, " ")
  for (i = 2; i < total; i += 2) fields = fields "\t" place[i] "=" part[place[i + 1] + 0]
  return total && remember(fields == "" ? "" : "\t" place[1] fields)
}
function places_in(shape,    names, total, i, before, found) {  # Gives "a href 4", or "" if unsure.
  found = tag = substr(shape, 1, index(shape, " ") - 1)
  if (shape !~ /^[a-z][a-z0-9]*( +[a-z-]+=>)+ *\/?$/ || tag ~ RAW || tag in always_wanted) return ""
  total = split(names_wanted[tag] names_wanted["*"], names, " ")
  for (i = 1; i <= total; i++) {
    before = substr(shape, 1, index(shape, " " names[i] "="))
    if (before != "") found = found " " names[i] " " (2 + 2 * gsub(/>/, "", before))
  }
  return found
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
  total = tag ~ /^[a-z]/ ? split(names_wanted[tag] names_wanted["*"], names, " ") : 0
  for (i = 1; i <= total; i++)
    if (names[i] in attributes)
      fields = fields "\t" names[i] "=" on_one_line(substr(attributes[names[i]], 1, LONGEST))
  return fields != "" || tag in always_wanted ? "\t" tag fields : ""
}

function on_one_line(value) {
  gsub(/\t/, "\\&#9;", value); gsub(/\n/, "\\&#10;", value); gsub(/\r/, "\\&#13;", value)
  return value
}
