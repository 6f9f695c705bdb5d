# pages.awk: gives awk its pages: stdin itself or, in batch mode, the files that stdin names.
# awk does not tell when a file ends, so the one-line file END_MARK follows each page.
BEGIN {
  END_MARK = as_file(ENVIRON["END_MARK"])
  if (!batch) add_page("-")
  while (batch && (getline line < "/dev/stdin") > 0) if (line != "") add_page(as_file(line))
}

function add_page(file)  { ARGV[ARGC++] = file; ARGV[ARGC++] = END_MARK }
function as_file(path)   { return path ~ /^\// ? path : "./" path }  # awk would assign a=b.html.
function at_page_end()   { return FILENAME == END_MARK }
function end_page()      { if (batch) print ""; bytes_read = 0 }

function next_piece() {
  if (at_page_end() || (getline) <= 0) return 0
  bytes_read += length($0)
  return !at_page_end()
}
