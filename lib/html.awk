# html.awk: the tokenizer that links.awk and text.awk share. It follows the WHATWG one.
#
# Line breaks mean nothing in HTML, so a record here runs from one "<" to the next:
#
#     Hi <a href="x">there</a>!     is read as     Hi     a href="x">there     /a>!
#
# A stage supplies read_page() and on_raw_text(piece). It calls read_markup() on a record and gets:
#
#     tag           "a", "/a", or "" for anything that is not a tag
#     rest          the text from there to the next "<"
#     has(name)     whether the tag has that attribute; its raw text is then in `value`
#     opens_raw     whether text without markup follows; read_raw_text() then reads it
#     repeatable    whether the same bytes up to the first ">" would always be this same tag

BEGIN {
  LONGEST = 65536  # A name or value is cut after this many bytes.
  WINDOW = 4096    # A long record is scanned in slices, as every substr() makes a copy.
  RAW["script"] = RAW["style"] = RAW["textarea"] = RAW["title"] = RAW["xmp"] = 1
}

# Reads one page from standard input or, in batch mode, each file that standard input names.
function read_pages() {
  if (!batch) { page = "/dev/stdin"; RS = "<"; read_page(); return }
  for (RS = "\n"; (getline page) > 0; RS = "\n") {
    if (page ~ /^ *$/) continue  # Padding: mawk reads nothing until its buffer is full.
    RS = "<"; read_page(); close(page)
    print ""; fflush()
  }
}

# Reads the text before the first "<". From then on `offset` is where the record's own "<" stands.
function open_page() {
  record = ""
  if ((getline record < page) < 0) { print "cannot read " page > "/dev/stderr"; exit 1 }
  offset = length(record)
}

function next_record(    size) {
  size = length(record)
  if ((getline record < page) <= 0) return 0
  offset += size + 1
  return 1
}

function read_markup(    start, markup) {
  start = offset; markup = substr(record, 1, index(record, ">"))
  tag = ""; plain = length(markup) < WINDOW && is_plain(markup)

  if      (plain)                    read_plain_tag(markup)
  else if (record ~ /^\/?[a-zA-Z]/)  read_any_tag()
  else if (record ~ /^!--/)          skip_comment()
  else if (record ~ /^[!?\/]/)       skip_declaration()
  else                               rest = "<" record  # As in "a < b": just text.

  # <title/> is empty in SVG and XHTML; taken as open, it would swallow the page.
  opens_raw = (tag in RAW) && !closes_itself
  repeatable = tag != "" && !opens_raw && offset == start && length(markup) < WINDOW &&
               length(markup) + length(rest) == length(record)
}

# Most tags are written like <a class="x" href="y">, which index() alone can take apart.
function is_plain(markup) {
  return markup ~ /^\/?[a-z][a-z0-9]*( [a-z-]+="[^"\t\n\r]*[^"\t\n\r=]")* ?\/?>/
}

function read_plain_tag(markup) {
  plain_markup = markup
  tag = substr(markup, 1, match(markup, /[a-z0-9][ \/>]/))
  closes_itself = substr(markup, length(markup) - 1) == "/>"
  rest = substr(record, length(markup) + 1)
}

function has(name,    at) {
  if (plain) {
    if (!(at = index(plain_markup, " " name "=\""))) return 0
    value = substr(plain_markup, at + length(name) + 3)
    value = substr(value, 1, index(value, "\"") - 1)
  } else {
    if (!(name in attributes)) return 0
    value = attributes[name]
  }
  return 1
}

# Any other tag is scanned step by step: a quoted value may hold ">" and "<", and span records.
function read_any_tag() {
  split("", attributes)
  passed = substr(record, 1, 1); rest = ""; cursor = 2
  while (!match(rest, /[ \t\n\f\r\/>]/) && refill()) continue
  tag = tolower(take())
  while (1) {
    while (!match(rest, /[^ \t\n\f\r\/]/) && refill()) continue
    closes_itself = take() ~ /\/$/
    if (rest == "" || rest ~ /^>/) break
    read_attribute()
  }
  if (rest == "") tag = ""  # The page ended inside the tag.
  else            rest = substr(rest, 2) substr(record, cursor)
}

function read_attribute(    name, text) {
  passed = substr(rest, 1, 1); rest = substr(rest, 2)  # Only a name's first byte may be "=".
  while (!match(rest, /[ \t\n\f\r\/>=]/) && refill()) continue
  name = tolower(take())
  text = after_blanks() == "=" ? read_value() : ""
  if (!(name in attributes)) attributes[name] = text  # Of two with one name, the first counts.
}

function read_value(    quote, text) {
  rest = substr(rest, 2)
  quote = after_blanks()
  if (quote != "\"" && quote != "'") {
    while (!match(rest, /[ \t\n\f\r>]/) && refill()) continue
    return take()
  }
  rest = substr(rest, 2)
  while (!(RSTART = index(rest, quote)) && refill()) continue
  text = take(); rest = substr(rest, 2)
  return text
}

# Skips blanks and returns the byte after them.
function after_blanks() {
  while (!match(rest, /[^ \t\n\f\r]/) && refill()) continue
  take()
  return substr(rest, 1, 1)
}

# Puts the next slice of the page in `rest`, and keeps what it replaces in `passed`.
function refill() {
  if (length(passed) < LONGEST) passed = passed rest
  if      (cursor <= length(record))  { rest = substr(record, cursor, WINDOW); cursor += WINDOW }
  else if (next_record())             { rest = "<"; cursor = 1 }
  else                                { rest = "" }
  return rest != ""
}

# Returns all that was scanned before RSTART, and moves on to there.
function take(    taken) {
  taken = substr(passed substr(rest, 1, RSTART - 1), 1, LONGEST)
  passed = ""; rest = substr(rest, RSTART)
  return taken
}

function skip_comment() {
  rest = substr(record, 4)
  if (!match(rest, /^-?>/))  # <!--> and <!---> are whole comments.
    while (!match(rest, /--!?>/) && next_record()) rest = record
  rest = RSTART ? substr(rest, RSTART + RLENGTH) : ""
}

# <!DOCTYPE html>, <?xml ...?> and the like end at the first ">".
function skip_declaration() {
  while (!match(record, />/) && next_record()) continue
  rest = RSTART ? substr(record, RSTART + 1) : ""
}

function starts_tag(name) {
  return tolower(substr(record, 1, length(name))) == name &&
         substr(record, length(name) + 1, 1) ~ /[ \t\n\f\r\/>]/
}

# Hands the element's text to on_raw_text(), and reads its end tag.
# In a script, <!-- <script> </script> --> is text: old pages write scripts that way.
function read_raw_text(    in_comment, nested) {
  on_raw_text(rest)
  while (next_record()) {
    if (starts_tag("/" tag) && !nested) { read_markup(); return }
    on_raw_text("<" record)
    if      (tag != "script")                     continue
    if      (record ~ /^!--/)                     in_comment = 1
    else if (in_comment && starts_tag("script"))  nested = 1
    else if (starts_tag("/script"))               nested = 0
    if      (index(record, "-->"))                in_comment = nested = 0
  }
  rest = ""
}

# Pages repeat the same few tags, and a look-up is much faster than reading one again.
function remember(markup, meaning) {
  if ((remembered += length(markup) + 100) > 8000000) { split("", known); remembered = 0 }
  known[markup] = meaning
}
