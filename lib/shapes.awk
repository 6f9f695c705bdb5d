# shapes.awk: where the speed of links.awk and text.awk comes from.
#
# read_markup() is exact but slow, and pages repeat the same few tags. So a stage calls remember()
# on a tag that means nothing to it, and then passes over its like with one look-up in `ordinary`.

BEGIN { MOST_REMEMBERED = 4000 }

# Tags that differ only in their values have one shape: a href="x" and a href='y' are a href="".
# This sets `shape`, and leaves the values in part[2], part[4] and so on.
function has_ordinary_shape(    total, i) {
  shape = "<"  # No tag's.
  if (NF < 2 || length($1) > WINDOW) return 0
  # Given a plain "\"", original-awk would also split at line breaks.
  if ((total = split($1, part, /"/)) == 1) total = split($1, part, /'/)
  if (total % 2 == 0) return 0  # The ">" is inside quotes.
  shape = part[1]
  for (i = 3; i <= total; i += 2) shape = shape "\"\"" part[i]
  if (!(shape in ordinary)) return 0
  if (total == 3) add_ordinary($1)  # With several values, it will hardly come again.
  return 1
}

# Only if its quotes do nothing but enclose values does a shape stand for all tags that have it.
function shape_is_regular() {
  return shape ~ /^\/?[a-zA-Z][a-zA-Z0-9-]*([ \t\n\r]+[a-zA-Z0-9:_-]+(="")?)*[ \t\n\r]*\/?$/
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
