#!/usr/bin/env bats
# The contract of each filter in lib/: given this on stdin, expect that status, stdout and stderr.
load helpers

@test "links gives the offset, tag and value for a, link and script, but not for img" {
  given '<a href="a"><link href="b"><img src="x"><script src="c"></script>' lib/links.sh
  expect 0 '0\ta\thref=a\n12\tlink\thref=b\n40\tscript\tsrc=c' ''
}

@test "links takes single quotes, no quotes and upper case" {
  given "<a href='a'><A HREF=b>" lib/links.sh
  expect 0 '0\ta\thref=a\n12\ta\thref=b' ''
}

@test "links reads a tag that spans lines" {
  given '<a\n  class="x"\n  href="a">' lib/links.sh
  expect 0 '0\ta\thref=a' ''
}

@test "links finds none in a comment or a script" {
  given '<!-- <a href="a"> --><script>"<a href=b>"</script>' lib/links.sh
  expect 0 '' ''
}

@test "text keeps only the body" {
  given '<title>no</title><body class="x">yes</body>no' lib/text.sh
  expect 0 'yes' ''
}

@test "text separates words at a tag" {
  given '<body>one<br>two</body>' lib/text.sh
  expect 0 'one\ntwo' ''
}

@test "text removes a comment that spans lines and holds a >" {
  given '<body><!-- no\n > no -->yes</body>' lib/text.sh
  expect 0 'yes' ''
}

@test "entities puts a blank in place of all three forms" {
  given 'a&amp;b&#10;c&#xA;d\n' lib/entities.sh
  expect 0 'a b c d' ''
}

@test "entities leaves a plain ampersand alone" {
  given 'R&D is fun;\n' lib/entities.sh
  expect 0 'R&D is fun;' ''
}

@test "words ignores case, numbers and punctuation" {
  given '"Web 2.0, the WEB!"\n' lib/words.sh
  expect 0 '1 the\n2 web' ''
}

@test "words writes nothing for empty input" {
  given '' lib/words.sh
  expect 0 '' ''
}

@test "stopwords drops whole words only" {
  echo the >"$BATS_TEST_TMPDIR/list"
  given '3 the\n2 theory\n' lib/stopwords.sh "$BATS_TEST_TMPDIR/list"
  expect 0 '2 theory' ''
}

@test "stopwords refuses a list that is not there" {
  given '3 the\n' lib/stopwords.sh "$BATS_TEST_TMPDIR/missing"
  expect 2 '' 'usage: stopwords.sh LIST < counts'
}

@test "rank compares counts as numbers, and puts ties in byte order" {
  given '9 sed\n10 web\n9 awk\n' lib/rank.sh
  expect 0 '10 web\n9 awk\n9 sed' ''
}

@test "outgoing lists each link to a web page once" {
  given 'h\tp\tb.html\nh\tp\ta.pdf\nh\tp\t#top\nh\tp\thttp://x/\nh\tp\tb.html\n' lib/outgoing.sh
  expect 0 'p -> b.html, http://x/' ''
}

@test "top-links counts equal URLs that are not neighbours" {
  given '/b\n/a\n/b\n' lib/top-links.sh
  expect 0 '2 /b\n1 /a' ''
}

@test "each filter refuses an argument that it does not know" {
  for name in links text entities words rank outgoing top-links; do
    given '' "lib/$name.sh" --nonsense
    expect 2 '' "usage: $name.sh *"
  done
}
