# text.awk: the text between <body> and </body>. Runs after html.awk; see text.sh.

# Only for speed: after an ordinary tag, the text is simply what follows the ">".
NF == 2 && in_body && ($1 in seen || is_ordinary_tag() && remember("tags", seen, $1)) {
  if ($2 != "") print $2
  next
}

FNR == 1 && !at_page_end()  { emit($0) }
FNR > 1                     { read_piece() }
at_page_end() && !seen_body { release() }
at_page_end()               { end_page(); seen_body = in_body = total_held = 0 }

function read_piece(    raw, total, i, is_shown) {
  read_markup()
  if (tag == "body" && !seen_body)  { seen_body = in_body = 1; total_held = 0 }
  if (tag == "/body" && seen_body)  { in_body = 0; release() }
  is_shown = tag !~ /^(script|style)$/ && (tag != "title" || in_body)
  if (opens_raw) total = read_raw_text(raw)
  for (i = 1; is_shown && i <= total; i++) emit(raw[i])
  emit(text)
}

# Text outside the body is held back: it counts if no <body> comes, or if another </body> does.
function emit(line) {
  if (line == "") return
  if (in_body) print line
  else         held[++total_held] = line
}

function release(    i) {
  for (i = 1; i <= total_held; i++) print held[i]
  total_held = 0
}
