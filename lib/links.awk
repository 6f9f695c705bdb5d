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
    markup = substr(record, 1, index(record, ">"))
    if      (!(markup in known))   read_new_markup(markup)
    else if (known[markup] != "")  print offset, known[markup]
  }
}

function read_new_markup(markup,    start, row) {
  start = offset
  read_markup()
  row = tag ~ /^[a-z]/ ? row_for_tag() : ""
  if (row != "")   print start, row
  if (repeatable)  remember(markup, row)
  if (!opens_raw)  return

  if ((printing = tag in text_wanted)) printf "%d\t%s\t#text=", start, tag
  read_raw_text()
  if (printing) print ""
}

function row_for_tag(    names, total, i, fields) {
  total = split((tag in names_wanted ? names_wanted[tag] : "") names_wanted["*"], names, " ")
  for (i = 1; i <= total; i++)
    if (has(names[i])) fields = fields OFS names[i] "=" (plain ? value : on_one_line(value))
  return fields == "" ? "" : tag fields
}

# Raw text has no character references, so its "&" must not be taken for one later.
function on_raw_text(piece) {
  if (!printing) return
  gsub(/&/, "\\&amp;", piece)
  printf "%s", on_one_line(piece)
}

function on_one_line(text) {
  gsub(/\t/, "\\&#9;", text); gsub(/\n/, "\\&#10;", text); gsub(/\r/, "\\&#13;", text)
  return text
}
