# text.awk: the text between <body> and </body>. Runs after html.awk; see text.sh.

BEGIN { read_pages() }

function read_page(    markup, end) {
  seen_body = in_body = total_held = 0
  open_page()
  emit(record)
  while ((getline record < page) > 0) {
    markup = substr(record, 1, end = index(record, ">"))
    if      (!(markup in ordinary || has_ordinary_shape(markup)))  read_new_markup(markup)
    else if (end == length(record))                                continue
    else if (in_body)                                              print substr(record, end + 1)
    else                                                           emit(substr(record, end + 1))
  }
  if (!seen_body) release()
}

function read_new_markup(markup) {
  read_markup()
  if      (tag == "body")   { if (!seen_body) { seen_body = in_body = 1; total_held = 0 } }
  else if (tag == "/body")  { if (seen_body)  { in_body = 0; release() } }
  else if (opens_raw)       read_raw_text()
  else                      remember(markup)
  emit(rest)
}

function on_raw_text(piece) {
  if (tag == "script" || tag == "style") return
  if (tag != "title" || in_body) emit(piece)
}

# Text outside the body is held back: it counts if no <body> comes, or if another </body> does.
function emit(text) {
  if (text == "") return
  if (in_body) print text
  else         held[++total_held] = text
}

function release(    i) {
  for (i = 1; i <= total_held; i++) print held[i]
  total_held = 0
}
