#!/usr/bin/env bats
# The lab's rules for the crawler. The site, with each page's links:
#   /                    css/site.css  schedule.html  notes/  syllabus.pdf (missing)  another site
#   /schedule.html       notes/sockets.html  notes/filters.html  ./
#   /notes/              sockets.html  filters.html#pipes
#   /notes/sockets.html  ../schedule.html
#   /notes/filters.html  sockets.html
# shellcheck disable=SC2154 # setup() sets the variables.
load helpers

@test "it saves the server's own tree, without headers" {
  given '' ./crawler "$SITE_HOST" 2
  expect 0 "Saved 6 pages*$pages*" ''
  diff -r examples/site "$pages"
}

@test "depth 0 is the start page alone" {
  given '' ./crawler "$SITE_HOST" 0
  expect 0 'Saved 1 page*' ''
  [ "$(saved)" = 'index.html' ]
}

@test "depth 1 adds what the start page's a and link tags lead to, and no more" {
  given '' ./crawler "$SITE_HOST" 1
  expect 0 'Saved 4 pages*' ''
  [ "$(saved)" = 'css/site.css index.html notes/index.html schedule.html' ]
}

@test "it goes breadth first" {
  ./crawler "$SITE_HOST" 2 --connections 1
  order=$(requested 8 | grep -e '\.html$' -e '/$' | paste -s -d ' ' -)
  [ "$order" = '/ /schedule.html /notes/ /notes/sockets.html /notes/filters.html' ]
}

@test "it asks for no page twice, whether a link has ./, ../ or a fragment" {
  ./crawler "$SITE_HOST" inf
  [ "$(requested 8 | grep -c html)" -eq 3 ]
  [ "$(requested 8 | sort | uniq -d)" = '' ]
}

@test "it stays under the start page's folder" {
  given '' ./crawler "$SITE_HOST/notes/" inf
  expect 0 'Saved 3 pages*' ''
  [ "$(saved)" = 'notes/filters.html notes/index.html notes/sockets.html' ]
}

@test "it lists the broken URL without http://, and still succeeds" {
  given '' ./crawler "$SITE_HOST" 1
  expect 0 '*1 broken URL*' ''
  [ "$(cat "$results/brokenurls.txt")" = "$SITE_HOST/syllabus.pdf" ]
}

@test "URL may have http:// and name a page" {
  given '' ./crawler "http://$SITE_HOST/schedule.html" 0
  expect 0 'Saved 1 page*' ''
  [ "$(saved)" = 'schedule.html' ]
}

@test "URL and DEPTH may come from the environment" {
  given '' env URL="$SITE_HOST" DEPTH=0 ./crawler
  expect 0 'Saved 1 page*' ''
}

@test "it follows Apache's redirect from a folder's name to the folder" {
  ./crawler "$SITE_HOST/notes" 0
  [ "$(saved)" = 'notes/index.html' ]
}

@test "a missing start page is an error" {
  given '' ./crawler "$SITE_HOST/nothing.html" 1
  expect 1 '' 'crawler: *404*'
}

@test "a DEPTH that is not a number is a wrong call" {
  given '' ./crawler "$SITE_HOST" deep
  expect 2 '' 'usage: crawler URL DEPTH*'
}

@test "no URL is a wrong call" {
  given '' env -u URL -u DEPTH ./crawler
  expect 2 '' 'usage: crawler URL DEPTH*'
}

@test "it needs neither curl nor wget" {
  for name in curl wget; do ln -s /usr/bin/false "$BATS_TEST_TMPDIR/$name"; done
  given '' env PATH="$BATS_TEST_TMPDIR:$PATH" ./crawler "$SITE_HOST" 0
  expect 0 'Saved 1 page*' ''
}

@test "it leaves no temporary file" {
  ./crawler "$SITE_HOST" 2
  [ "$(ls -A "$results")" = $'brokenurls.txt\ncrawl.db\ndata' ]
}

# Usage: stop_with SIGNAL. Sends it to a crawl that is waiting between two requests.
stop_with() {
  ./crawler "$SITE_HOST" inf --delay 30 3>&- & # bats would wait for whoever holds descriptor 3.
  requested 1
  kill -"$1" $!
  wait $! || status=$?
}

@test "after kill, the status is 143 and no temporary file is left" {
  stop_with TERM
  [ "$status" -eq 143 ]
  [ "$(ls -A "$results")" = 'crawl.db' ]
}

@test "after Ctrl-C, the status is 130 and no temporary file is left" {
  stop_with INT
  [ "$status" -eq 130 ]
  [ "$(ls -A "$results")" = 'crawl.db' ]
}
