# text.awk: the text between <body> and </body>. Runs after html.awk; see text.sh.

BEGIN                                 { turn_page() }
NF == 2 && in_body && $1 in ordinary  { if (length($2)) print $2; next }
NF > 1 && $1 in ordinary              { emit(text_after_tag()); next }
has_ordinary_shape()                  { emit(text_after_tag()); next }
!at_page_end()                        { read_new_markup() }
at_page_end()                         { turn_page() }

function on_page_start(text) {
  seen_body = in_body = total_held = 0
  emit(text)
}

function on_page_end() {
  if (!seen_body) release()
}

function read_new_markup() {
  read_markup()
  if      (tag == "body")   { if (!seen_body) { seen_body = in_body = 1; total_held = 0 } }
  else if (tag == "/body")  { if (seen_body)  { in_body = 0; release() } }
  else if (opens_raw)       read_raw_text()
  else                      remember()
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
