# links.awk: a row for each tag that has a wanted attribute. Runs after html.awk; see links.sh.

BEGIN {
  OFS = "\t"
  total = split(wanted, pairs, " ")
  for (i = 1; i <= total; i++) {
    split(pairs[i], pair, ".")
    if (pair[2] == "#text") text_wanted[pair[1]] = 1
    else                    names_wanted[pair[1]] = names_wanted[pair[1]] " " pair[2]
  }
  turn_page()
}
                          { bytes_read += length }
/^\/[a-z]+>/              { next }  # Half of all tags; awk splits a record only if $1 is read.
$1 in ordinary && NF > 1  { next }
has_ordinary_shape()      { next }
shape in row_start        { print offset(), row_start[shape] on_one_line(part[place[shape]]); next }
shape in tag_of           { print offset(), tag_of[shape] fields_by_shape(); next }
!at_page_end()            { read_new_markup() }
at_page_end()             { turn_page() }

function on_page_start(text) {}
function on_page_end() {}

# Where this record's own "<" stands. Each earlier one is in no record, and so not in bytes_read.
function offset() {
  return bytes_read - length($0) + FNR - 2
}

function read_new_markup(    start) {
  start = offset()
  read_markup()
  if (tag ~ /^[a-z]/ && find_wanted())  { print start, tag fields; learn_shape() }
  else                                  remember()
  if (!opens_raw) return

  if ((printing = tag in text_wanted)) printf "%d\t%s\t#text=", start, tag
  read_raw_text()
  if (printing) print ""
}

# Sets `fields`, and lists their names in found[1] to found[total_found].
function find_wanted(    names, total, i) {
  fields = ""; total_found = 0
  total = split((tag in names_wanted ? names_wanted[tag] : "") names_wanted["*"], names, " ")
  for (i = 1; i <= total; i++) {
    if (!(names[i] in attributes)) continue
    found[++total_found] = names[i]
    fields = fields OFS names[i] "=" on_one_line(attributes[names[i]])
  }
  return total_found
}

# The next tag of this shape has its wanted values in the same places.
function learn_shape(    i) {
  if (!repeatable || !shape_is_regular() || ++total_learnt > MOST_REMEMBERED) return
  for (i = 1; i <= total_found; i++) {
    if (!(found[i] in part_number)) return
    label[shape, i] = OFS found[i] "="
    place[shape, i] = part_number[found[i]]
  }
  if (total_found > 1) { tag_of[shape] = tag; return }
  # Nearly every row has one value, and is worth a short cut.
  row_start[shape] = tag label[shape, 1]
  place[shape] = place[shape, 1]
}

function fields_by_shape(    text, i) {
  for (i = 1; (shape, i) in place; i++)
    text = text label[shape, i] on_one_line(part[place[shape, i]])
  return text
}

# Raw text has no character references, so its "&" must not be taken for one later.
function on_raw_text(piece) {
  if (!printing) return
  gsub(/&/, "\\&amp;", piece)
  printf "%s", on_one_line(piece)
}

function on_one_line(text) {
  if (!index(text, "\n") && !index(text, "\t") && !index(text, "\r")) return text
  gsub(/\t/, "\\&#9;", text); gsub(/\n/, "\\&#10;", text); gsub(/\r/, "\\&#13;", text)
  return text
}
