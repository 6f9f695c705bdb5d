# html.awk: the tokenizer under links.awk and text.awk. It cuts a page into pieces at each "<":
#     Hi <a href="x">there</a>!     gives     Hi     a href="x">there     /a>!
# Most pieces are one tag and the text after it. But a comment, a quoted value or a script
# may hold a "<", and then it goes on in the next pieces.
BEGIN {
  RS = "<"; FS = ">"; LONGEST = 65536
  RAW    = "^(script|style|textarea|title|xmp)$"  # These hold text, never tags.
  NAME   = "[^ \t\n\f\r/][^ \t\n\f\r/>=]*"
  EQUALS = "[ \t\n\f\r]*=[ \t\n\f\r]*"
  VALUE  = "\"[^\"]*\"?|'[^']*'?|[^ \t\n\f\r>\"'][^ \t\n\f\r>]*"
  ATTRIBUTE    = NAME "(" EQUALS "(" VALUE ")?)?"
  BEFORE_VALUE = "^[ \t\n\f\r/]*" NAME "(" EQUALS ")?"
  END_OF_TAG   = "^[ \t\n\f\r/]*>"
  END_OF_WORD  = "[ \t\n\f\r>]"
}

# Sets `tag` ("a", "/a" or ""), its `attributes`, `opens_raw`, and the `text` after it.
function read_markup() {
  tag = ""; split("", attributes); opens_raw = 0
  if      (/^\/?[a-zA-Z]/)   read_tag()
  else if (/^!---?>/)        skip_past(">")
  else if (sub(/^!--/, ""))  skip_past("--!?>")
  else if (/^[!?\/]/)        skip_past(">")
  else                       text = "<" $0  # As in "a < b".
}

function skip_past(end) {
  while (!match($0, end) && next_piece()) continue
  text = RSTART ? substr($0, RSTART + RLENGTH) : ""
}

function read_tag() {
  text = $0
  if (text !~ END_OF_WORD) join_pieces(END_OF_WORD)
  match(text, /^.[^ \t\n\f\r\/>]*/)
  tag = tolower(substr(text, 1, RLENGTH)); text = substr(text, RLENGTH + 1)
  if (text !~ END_OF_TAG) read_attributes()
  while (text !~ END_OF_TAG && join_pieces(end_of(text))) read_attributes()
  if (!match(text, END_OF_TAG)) { tag = text = ""; return }  # The page ended inside the tag.
  opens_raw = tag ~ RAW && substr(text, 1, RLENGTH) !~ /\/>/  # <title/> is empty, as in SVG.
  text = substr(text, RLENGTH + 1)
}

# Takes attributes off the front of `text`. The last match stays: a "<" may have cut it short.
function read_attributes(    found, total, i, used, name, value) {
  total = find_all(ATTRIBUTE, text, found)
  for (i = 1; i < total && found[i] !~ END_OF_TAG; used += length(found[i++])) {
    match(found[i], NAME); name = tolower(substr(found[i], RSTART, RLENGTH))
    value = found[i]; sub(BEFORE_VALUE, "", value)
    if (value ~ /^["']/) value = substr(value, 2, length(value) - 2)
    if (!(name in attributes)) attributes[name] = value  # Of two, the first counts.
  }
  text = substr(text, used + 1)
}

function end_of(attribute) {
  sub(BEFORE_VALUE, "", attribute)
  return attribute ~ /^("[^"]*|'[^']*)$/ ? substr(attribute, 1, 1) : END_OF_WORD
}

# Adds pieces to `text`, up to one that holds `end`. Of a huge value, only the start is kept.
function join_pieces(end,    added) {
  for (; next_piece(); added += 1 + length($0)) {
    if ($0 ~ end || added < LONGEST) text = text "<" $0
    if ($0 ~ end) return 1
  }
}

# Cuts a string after each match, at a mark that the string itself lacks.
function find_all(pattern, string, found,    mark, tries) {
  do mark = "<" (++tries) ">"; while (index(string, mark))
  gsub(pattern, "&" mark, string)
  return split(string, found, mark) - 1
}

# Reads on past the end tag. In a script, <!-- <script></script> --> is only text.
function read_raw_text(raw,    total, name, in_comment, nested) {
  raw[total = 1] = text; text = ""; name = tag "[ \t\n\f\r/>]"
  while (next_piece()) {
    if (tolower($0) ~ "^/" name && !nested)  { read_markup(); break }
    if (tag == "script" && /^!--/)           in_comment = 1
    if (tolower($0) ~ "^/?" name)            nested = in_comment && !/^\//
    if (/-->/)                               in_comment = nested = 0
    raw[++total] = "<" $0
  }
  return total
}

# Only for speed: an ordinary tag ends at its first ">", and changes nothing for what follows.
function is_ordinary_tag() {
  return /^\/?[a-zA-Z]/ && $1 !~ /=[ \t\n\f\r]*("[^"]*|'[^']*)$/ &&
         tolower($1) !~ /^(\/?body|script|style|textarea|title|xmp)/
}
function remember(name, table, key, value) {
  if (++total_in[name] % 10000 == 0) split("", table)  # A large table would be slow.
  table[key] = value
  return 1
}
