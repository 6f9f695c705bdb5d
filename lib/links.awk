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
substr($0, 1, index($0, ">")) in has_no_row { next }
{ markup = FNR > 1 ? substr($0, 1, index($0, ">")) : "" }
markup in seen                              { print offset() seen[markup]; next }
markup != "" && learn_row()                 { if (new_row != "") print offset() new_row; next }
function learn_row() {
  if (!row_by_shape(markup)) {
    if (!is_ordinary_tag()) return 0
    if (!row_by_shape(with_quotes(markup))) { read_markup(); new_row = row() }
  }
  if (new_row == "") return remember("no row", has_no_row, markup)
  return remember("rows", seen, markup, new_row)
}

# Only for speed: cut at its quotes, <a class="x" href="y"> has its values in part[2] and part[4].
# The rest is its shape, `a class=> href=>>`. Tags of one shape have their values in the same parts.
function row_by_shape(markup,    total, shape, i) {
  if (length(markup) > LONGEST) return 0
  if (index(markup, "\t") || index(markup, "\n") || index(markup, "\r")) return 0
  total = split(markup, part, index(markup, "\"") ? "\"" : "'")
  shape = part[1]
  for (i = 3; i <= total; i += 2) shape = shape ">" part[i]
  if (total % 2 == 0 || !(shape in first_field || learn_shape(shape))) return 0
  new_row = ""
  for (i = first_field[shape]; place[i]; i++) new_row = new_row label[i] part[place[i]]
  return 1
}
# A shape's wanted values are a run of entries in `label` and `place`, ended by an unused one.
function learn_shape(shape,    names, total, i, before, first) {
  if (shape !~ /^[a-z][a-z0-9]*( +[a-z-]+=>)+ *\/?>$/) return 0
  if ((tag = substr(shape, 1, index(shape, " ") - 1)) ~ RAW || tag in always_wanted) return 0
  total = split(names_wanted[tag] names_wanted["*"], names, " "); first = ++next_field
  for (i = 1; i <= total; i++) {
    if ((before = substr(shape, 1, index(shape, " " names[i] "="))) == "") continue
    label[next_field] = (next_field == first ? "\t" tag : "") "\t" names[i] "="
    place[next_field++] = 2 + 2 * gsub(/>/, "", before)
  }
  return remember("shapes", first_field, shape, first)
}
function with_quotes(markup,    quote) {  # From href=y to href='y'. No piece holds a "<".
  quote = index(markup, "\"") ? "\"" : "'"
  gsub(/=[^ \t\n\f\r"'>]+/, "<&" quote, markup); gsub(/<=/, "=" quote, markup)
  return markup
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
