# shapes.awk: where the speed of links.awk and text.awk comes from.
#
# read_markup() is exact but slow, and pages repeat the same few tags. So a stage calls remember()
# on a tag that means nothing to it, and then passes over its like with one look-up in `ordinary`.

BEGIN {
  MOST_REMEMBERED = 4000
  # Only if its quotes do nothing but enclose values does a shape stand for all tags that have it.
  TAG_AND_NAMES = "^/?[a-zA-Z][a-zA-Z0-9-]*([ \t\n\r]+[a-zA-Z0-9:_-]+"
  REGULAR      = TAG_AND_NAMES "(=\"\")?)*[ \t\n\r]*/?$"
  REGULAR_BARE = TAG_AND_NAMES "(=\"\"|=[^ \t\n\f\r\"'=]+)?)*[ \t\n\r]*/?$"
}

# Tags that differ only in their values have one shape: a href="x" and a href=y are a href="".
# This sets `shape`, and leaves the values in part[2], part[4] and so on.
function has_ordinary_shape(    total, i) {
  shape = "<"  # No tag's.
  if (NF < 2 || length($1) > WINDOW) return 0
  # Given a plain "\"", original-awk would also split at line breaks.
  if ((total = split($1, part, /"/)) == 1) total = split($1, part, /'/)
  if (total % 2 == 0) return 0  # The ">" is inside quotes.
  shape = part[1]
  for (i = 3; i <= total; i += 2) shape = shape "\"\"" part[i]
  if (shape ~ /=[^"]/ && shape ~ REGULAR_BARE) total = quote_bare_values(total)
  if (!(shape in ordinary)) return 0
  add_ordinary($1)
  return 1
}

# Minified pages leave out what quotes they can. This puts them back, and splits again.
function quote_bare_values(total,    markup, i) {
  for (i = 1; i <= total; i += 2) {
    gsub(/=[^ \t\n\r]+/, "&\"", part[i]); gsub(/=/, "=\"", part[i])
    markup = markup part[i] (i < total ? part[i + 1] "\"" : "")
  }
  gsub(/=[^ \t\n\r"]+/, "=\"\"", shape)
  return split(markup, part, /"/)
}

function shape_is_regular() {
  return shape ~ REGULAR
}

function remember() {
  if (!repeatable || length($1) > WINDOW)  return
  if (shape_is_regular())                  add_ordinary(shape)
  else if (!index($1, "\"\""))             add_ordinary($1)  # With "", it would pass for a shape.
}

function add_ordinary(markup) {
  if (++total_ordinary > MOST_REMEMBERED) { split("", ordinary); total_ordinary = 0 }
  ordinary[markup] = 1
}
