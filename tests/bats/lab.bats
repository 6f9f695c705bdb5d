#!/usr/bin/env bats
# The lab as a student runs it, against a real Apache that serves examples/site.
# `make test` starts that server, and sets SITE_HOST and ACCESS_LOG.
bats_require_minimum_version 1.5.0

setup() {
  : "${SITE_HOST:?run this through make test}"
  cd "$BATS_TEST_DIRNAME/../.." || exit
  export TCPCRAWL_DIR=$BATS_TEST_TMPDIR/results no_proxy='*'
  pages=$TCPCRAWL_DIR/data/$SITE_HOST
  stderr=''
  : >"$ACCESS_LOG"
}

@test "the crawler saves the server's own tree, without headers" {
  run --separate-stderr ./crawler "$SITE_HOST" 2
  [ "$status" -eq 0 ]
  [ "$stderr" = "" ]
  [[ $output == "Saved 6 pages"*"$pages"* ]]
  diff -r examples/site "$pages"
}

@test "the crawler lists the broken URL, and asks for no page twice" {
  ./crawler "$SITE_HOST" inf
  [ "$(cat "$TCPCRAWL_DIR/brokenurls.txt")" = "$SITE_HOST/syllabus.pdf" ]
  [ "$(grep -c ' GET ' "$ACCESS_LOG")" -ge 7 ]
  [ "$(awk '$2 == "GET" { print $3 }' "$ACCESS_LOG" | sort | uniq -d)" = "" ]
}

@test "depth 0 is the start page alone, and Apache's redirect to a folder is followed" {
  URL=$SITE_HOST/notes DEPTH=0 ./crawler
  [ "$(find "$pages" -type f)" = "$pages/notes/index.html" ]
}

@test "a wrong call gets the usage on stderr and status 2" {
  run --separate-stderr ./crawler "$SITE_HOST" deep
  [ "$status" -eq 2 ]
  [ "$output" = "" ]
  [[ $stderr == "usage: crawler URL DEPTH"* ]]
}

@test "the tokenizer puts the commonest words first" {
  ./crawler "$SITE_HOST" 0
  ./analyzer tokenizer-stopwords-removed index.html
  [ "$(head -n 4 "$TCPCRAWL_DIR/tokenizer.txt")" = $'3 hello\n2 computer\n2 says\n2 world' ]
}

@test "outgoing links leave out the PDF" {
  ./crawler "$SITE_HOST" 0
  run --separate-stderr ./analyzer show-outgoing-links
  [ "$status" -eq 0 ]
  [ "$output" = "index.html -> schedule.html, notes/, http://example.org/" ]
}

@test "the scripts alone, piped at a prompt, count as the analyzer does" {
  ./crawler "$SITE_HOST" 1
  expected=$(./analyzer tokenizer-stopwords-removed schedule.html --stopwords /dev/null)
  counted=$(lib/fetch.sh "${SITE_HOST%:*}" "${SITE_HOST#*:}" /schedule.html |
    lib/text.sh | lib/entities.sh | lib/words.sh | lib/rank.sh)
  [[ $counted == "3 week"* ]]
  [ "$counted" = "$expected" ]
}

@test "Apache refuses a request with bare line feeds, and answers one with CR LF" {
  ask() { printf '%b' "$1" | lib/connect.sh "${SITE_HOST%:*}" "${SITE_HOST#*:}" 2>/dev/null; }
  [[ $(ask 'GET / HTTP/1.0\n\n') == "HTTP/1.1 400"* ]]
  [[ $(ask 'GET / HTTP/1.0\r\n\r\n') == "HTTP/1.1 200"* ]]
}

@test "a shell sees status 143 after TERM, and finds no temporary file" {
  ./crawler "$SITE_HOST" inf --delay 30 3>&- &
  until [ -s "$ACCESS_LOG" ]; do
    kill -0 $!
    sleep 0.05
  done
  kill -TERM $!
  wait $! || status=$?
  [ "$status" -eq 143 ]
  [ "$(ls -A "$TCPCRAWL_DIR")" = "crawl.db" ]
}
