#!/usr/bin/env bats
# The lab's rules for the analyzer, on pages that the crawler gets from Apache.
# shellcheck disable=SC2154 # setup() sets the variables.
load helpers

@test "the tokenizer writes COUNT WORD lines to tokenizer.txt, the commonest first" {
  ./crawler "$SITE_HOST" 0
  given '' ./analyzer tokenizer-stopwords-removed index.html
  expect 0 '3 hello\n2 computer\n2 says\n2 world\n1 *' '*Wrote*tokenizer.txt'
  [ "$(cat "$results/tokenizer.txt")" = "$output" ]
}

@test "the tokenizer drops the title, tags, numbers, special characters and stop words" {
  ./crawler "$SITE_HOST/schedule.html" 0
  given '' ./analyzer tokenizer-stopwords-removed schedule.html --quiet
  expect 0 '' ''
  counts=$(paste -s -d , "$results/tokenizer.txt")
  [ "$counts" = '3 week,1 caf,1 coffee,1 filters,1 home,1 schedule,1 shell,1 sockets' ]
}

@test "the stop words are read at every run" {
  ./crawler "$SITE_HOST" 0
  echo HELLO >"$BATS_TEST_TMPDIR/list"
  given '' ./analyzer tokenizer-stopwords-removed index.html --stopwords "$BATS_TEST_TMPDIR/list"
  expect 0 '3 the\n*' '*Wrote*'
  [[ $output != *hello* ]]
}

@test "the scripts alone, piped at a prompt, count as the analyzer does" {
  ./crawler "$SITE_HOST" 1
  counted=$(lib/fetch.sh "$host" "$port" /schedule.html |
    lib/text.sh | lib/entities.sh | lib/words.sh | lib/rank.sh)
  given '' ./analyzer tokenizer-stopwords-removed schedule.html --stopwords /dev/null
  expect 0 '3 week\n*' '*Wrote*'
  [ "$counted" = "$output" ]
}

@test "outgoing links leave out the PDF and the stylesheet" {
  ./crawler "$SITE_HOST" 0
  given '' ./analyzer show-outgoing-links
  expect 0 'index.html -> schedule.html, notes/, http://example.org/' '*Wrote*outgoinglinks.txt'
}

@test "the lexicon counts all pages together" {
  ./crawler "$SITE_HOST" 2
  given '' ./analyzer lexicon
  expect 0 '4 socket\n4 sockets\n*' 'Read 5 pages*lexicon.txt'
}

@test "the tokenizer takes only .html and .htm files" {
  given '' ./analyzer tokenizer-stopwords-removed examples/site/css/site.css
  expect 2 '' 'usage: *must end in .html or .htm*'
}

@test "a file that is not there is an error" {
  given '' ./analyzer tokenizer-stopwords-removed nothing.html
  expect 1 '' 'analyzer: no such file: nothing.html*'
}

@test "an unknown option is a wrong call" {
  given '' ./analyzer nonsense
  expect 2 '' 'usage: *unknown OPTION*'
}

@test "the analyzer leaves no temporary file" {
  ./analyzer tokenizer-stopwords-removed examples/site/index.html
  [ "$(ls -A "$results")" = 'tokenizer.txt' ]
}
