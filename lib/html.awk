# html.awk: the tokenizer that links.awk and text.awk share. It follows the WHATWG one.
#
# Line breaks mean nothing in HTML, so a record here runs from one "<" to the next:
#
#     Hi <a href="x">there</a>!     is read as     Hi     a href="x">there     /a>!
#
# A stage supplies read_page() and on_raw_text(piece). It calls read_markup() on a record and gets:
#
#     tag           "a", "/a", or "" for anything that is not a tag
#     attributes    the tag's raw values, by name
#     rest          the text from there to the next "<"
#     opens_raw     whether text without markup follows; read_raw_text() then reads it
#
# That is exact but slow. Pages repeat the same few tags, so a stage calls remember() on a tag that
# means nothing to it, and from then on passes over its like with one look-up in `ordinary`.

BEGIN {
  LONGEST = 65536  # A name or value is cut after this many bytes.
  WINDOW = 4096    # A long record is scanned in slices, as every substr() makes a copy.
  MOST_REMEMBERED = 4000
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

function read_markup(    start, end) {
  start = offset; end = index(record, ">"); tag = ""
  if      (record ~ /^\/?[a-zA-Z]/)  read_tag()
  else if (record ~ /^!--/)          skip_comment()
  else if (record ~ /^[!?\/]/)       skip_declaration()
  else                               rest = "<" record  # As in "a < b": just text.

  # <title/> is empty in SVG and XHTML; taken as open, it would swallow the page.
  opens_raw = (tag in RAW) && !closes_itself
  # Whether the same bytes up to the first ">" will always be this tag, and nothing more.
  repeatable = tag != "" && !opens_raw && offset == start && end + length(rest) == length(record)
}

# Step by step, since a quoted value may hold ">" and "<", and so span records.
function read_tag() {
  split("", attributes); split("", part_number); total_values = 0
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

function read_attribute(    name, has_value, text) {
  passed = substr(rest, 1, 1); rest = substr(rest, 2)  # Only a name's first byte may be "=".
  while (!match(rest, /[ \t\n\f\r\/>=]/) && refill()) continue
  name = tolower(take())
  if ((has_value = after_blanks() == "=")) { text = read_value(); total_values++ }
  if (name in attributes) return  # Of two with one name, the first counts.
  attributes[name] = text
  if (has_value) part_number[name] = 2 * total_values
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

# Tags that differ only in their values have one shape: a href="x"> and a href='y'> are a href="">.
# This sets `shape`, and leaves the values in part[2], part[4] and so on.
function has_ordinary_shape(markup,    total, i) {
  # Given a plain "\"", original-awk would also split at line breaks.
  if ((total = split(markup, part, /"/)) == 1) total = split(markup, part, /'/)
  shape = length(markup) < WINDOW ? part[1] : ""
  if (shape != "") for (i = 3; i <= total; i += 2) shape = shape "\"\"" part[i]
  if (!(shape in ordinary)) return 0
  if (total == 3) add_ordinary(markup)  # With several values, it will hardly come again.
  return 1
}

# Only if its quotes do nothing but enclose values does a shape stand for all tags that have it.
function shape_is_regular() {
  return shape ~ /^\/?[a-zA-Z][a-zA-Z0-9-]*([ \t\n\r]+[a-zA-Z][a-zA-Z0-9:_-]*(="")?)*[ \t\n\r]*\/?>$/
}

function remember(markup) {
  if (repeatable && length(markup) < WINDOW) add_ordinary(shape_is_regular() ? shape : markup)
}

function add_ordinary(markup) {
  if (++total_ordinary > MOST_REMEMBERED) { split("", ordinary); total_ordinary = 0 }
  ordinary[markup] = 1
}
