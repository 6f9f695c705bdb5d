# html.awk: the tokenizer that links.awk and text.awk share. It follows the WHATWG one.
#
# Line breaks mean nothing in HTML, so a record here runs from one "<" to the next:
#
#     Hi <a href="x">there</a>!     is read as     Hi     a href="x">there     /a>!
#
# So $1 is the tag and $2 the text after it, unless the record is one of the hard cases. For those,
# and for a tag that it has not met, a stage calls read_markup() and gets:
#
#     tag           "a", "/a", or "" for anything that is not a tag
#     attributes    the tag's raw values, by name
#     rest          the text from there to the next "<"
#     opens_raw     whether text without markup follows; read_raw_text() then reads it,
#                   and hands it to the stage's on_raw_text(piece)

BEGIN {
  LONGEST = 65536  # A name or value is cut after this many bytes.
  WINDOW = 4096    # A long record is scanned in slices, as every substr() makes a copy.
  RS = "<"; FS = ">"
  RAW["script"] = RAW["style"] = RAW["textarea"] = RAW["title"] = RAW["xmp"] = 1
}

function text_after_tag() {
  return NF == 2 ? $2 "" : substr($0, length($1) + 2)
}

function read_markup(    start) {
  start = NR; tag = ""
  if      ($0 ~ /^\/?[a-zA-Z]/)  read_tag()
  else if ($0 ~ /^!--/)          skip_comment()
  else if ($0 ~ /^[!?\/]/)       skip_declaration()
  else                           rest = "<" $0  # As in "a < b": just text.

  # <title/> is empty in SVG and XHTML; taken as open, it would swallow the page.
  opens_raw = (tag in RAW) && !closes_itself
  # Whether the same bytes up to the first ">" will always be this tag, and nothing more.
  repeatable = tag != "" && !opens_raw && NR == start && length($1 ">" rest) == length($0)
}

# Step by step, since a quoted value may hold ">" and "<", and so span records.
function read_tag() {
  split("", attributes); split("", part_number); total_values = 0
  passed = substr($0, 1, 1); rest = ""; cursor = 2
  while (!match(rest, /[ \t\n\f\r\/>]/) && refill()) continue
  tag = tolower(take())
  while (1) {
    while (!match(rest, /[^ \t\n\f\r\/]/) && refill()) continue
    closes_itself = take() ~ /\/$/
    if (rest == "" || rest ~ /^>/) break
    read_attribute()
  }
  if (rest == "") tag = ""  # The page ended inside the tag.
  else            rest = substr(rest, 2) substr($0, cursor)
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
  if      (at_page_end())         { rest = "" }
  else if (cursor <= length($0))  { rest = substr($0, cursor, WINDOW); cursor += WINDOW }
  else if (next_record())         { rest = "<"; cursor = 1 }
  else                            { rest = "" }
  return rest != ""
}

# Returns all that was scanned before RSTART, and moves on to there.
function take(    taken) {
  taken = substr(passed substr(rest, 1, RSTART - 1), 1, LONGEST)
  passed = ""; rest = substr(rest, RSTART)
  return taken
}

function skip_comment() {
  rest = substr($0, 4)
  if (!match(rest, /^-?>/))  # <!--> and <!---> are whole comments.
    while (!match(rest, /--!?>/) && next_record()) rest = $0
  rest = RSTART ? substr(rest, RSTART + RLENGTH) : ""
}

# <!DOCTYPE html>, <?xml ...?> and the like end at the first ">".
function skip_declaration() {
  while (NF < 2 && next_record()) continue
  rest = NF < 2 ? "" : text_after_tag()
}

function starts_tag(name) {
  return tolower(substr($0, 1, length(name))) == name &&
         substr($0, length(name) + 1, 1) ~ /[ \t\n\f\r\/>]/
}

# Hands the element's text to on_raw_text(), and reads its end tag.
# In a script, <!-- <script> </script> --> is text: old pages write scripts that way.
function read_raw_text(    in_comment, nested) {
  on_raw_text(rest)
  while (next_record()) {
    if (starts_tag("/" tag) && !nested) { read_markup(); return }
    on_raw_text("<" $0)
    if      (tag != "script")                     continue
    if      ($0 ~ /^!--/)                         in_comment = 1
    else if (in_comment && starts_tag("script"))  nested = 1
    else if (starts_tag("/script"))               nested = 0
    if      (index($0, "-->"))                    in_comment = nested = 0
  }
  rest = ""
}
