# pages.awk: feeds awk one page after another, so that one process serves a whole crawl.
# A stage supplies on_page_start(text before the first "<") and on_page_end().

BEGIN { END_MARK = ENVIRON["END_MARK"] }

# awk does not tell when a file ends. So a file with one record, END_MARK, follows each page, and a
# stage calls turn_page() when it is at_page_end().
function at_page_end() {
  return FILENAME == END_MARK
}

function turn_page() {
  do {
    if (total_pages++) { on_page_end(); if (batch) print ""; fflush() }
    delete ARGV[ARGC - 2]; delete ARGV[ARGC - 1]
    ARGV[ARGC++] = next_page_name(); ARGV[ARGC++] = END_MARK
    if ((getline) <= 0) exit 1
    bytes_read = length
    on_page_start(at_page_end() ? "" : $0)
  } while (at_page_end())
}

# Standard input is the one page or, in batch mode, names one file a line.
function next_page_name(    name) {
  if (!batch) { if (total_pages > 1) exit; return "-" }
  RS = "\n"
  # A line that is empty or starts with a blank is padding.
  while (name ~ /^( |$)/) if ((getline name < "/dev/stdin") <= 0) exit
  RS = "<"
  return name
}

function next_record() {
  if (at_page_end()) return 0
  getline
  bytes_read += length
  return !at_page_end()
}
