# links.awk: a row for each tag that has a wanted attribute. Runs after html.awk; see links.sh.

BEGIN {
  OFS = "\t"
  total = split(wanted, pairs, " ")
  for (i = 1; i <= total; i++) {
    split(pairs[i], pair, ".")
    if (pair[2] == "#text") text_wanted[pair[1]] = 1
    else                    names_wanted[pair[1]] = names_wanted[pair[1]] " " pair[2]
  }
  read_pages()
}

function read_page(    markup) {
  for (open_page(); (getline record < page) > 0; offset += length(record) + 1) {
    if ((markup = substr(record, 1, index(record, ">"))) in ordinary) continue
    if (has_ordinary_shape(markup)) continue
    if (shape in row_start) print offset, row_start[shape] on_one_line(part[row_part[shape]])
    else                    read_new_markup(markup)
  }
}

function read_new_markup(markup,    start) {
  start = offset
  read_markup()
  if (tag ~ /^[a-z]/ && find_wanted())  { print start, tag fields; learn_shape() }
  else                                  remember(markup)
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

# The next tag of this shape has its one wanted value in the same place.
function learn_shape() {
  if (!repeatable || total_found > 1 || !(found[1] in part_number) || !shape_is_regular()) return
  if (++total_learnt > MOST_REMEMBERED) return
  row_start[shape] = tag OFS found[1] "="
  row_part[shape] = part_number[found[1]]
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
