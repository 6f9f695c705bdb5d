"""Small inputs with known answers, for a student's stage (`--mine`) and for ours (the tests)."""

from typing import NamedTuple

STOPLIST = b"the\nnan\n"  # For the cases of `stopwords`.


class Case(NamedTuple):
    given: str
    expected: str
    hint: str


def _rows(page: str, *links: str, host: str = "h") -> str:
    return "".join(f"{host}\t{page}\t{link}\n" for link in links)


CASES = {
    # The input is the file that the server sends.
    "fetch": [
        Case("a\n", "a\n", "The head ends at the first line that is only CR LF."),
        Case("end", "end", "A `while read` loop loses a last line that has no line feed; use cat."),
        Case(
            "a\r\n\r\n b\\n\n", "a\r\n\r\n b\\n\n", "Pass the body on untouched, blank lines too."
        ),
    ],
    "links": [
        Case('<a href="a">', "0\ta\thref=a\n", "Write the value without its quotes."),
        Case('<img src="a">', "", "Only href in <a> and <link>, and src in <script>, are links."),
        Case("<A HREF='a'>", "0\ta\thref=a\n", "Names come in any case, and quotes in two kinds."),
        Case("<a href=b.html>", "0\ta\thref=b.html\n", "A value may have no quotes at all."),
        Case(
            '<link href="b"><script src="c"></script>',
            "0\tlink\thref=b\n15\tscript\tsrc=c\n",
            "A line may hold several links, and not only in <a>.",
        ),
        Case(
            '<a\r\nid="x"\nhref\n=\n"a"\n>',
            "0\ta\thref=a\n",
            'A tag may span lines: try RS="<" in awk.',
        ),
        Case(
            '<a title="1>0" href="a">',
            "0\ta\thref=a\n",
            'A ">" inside quotes does not end the tag.',
        ),
        Case(
            '<a data-href="x"><abbr href="x">', "", "Match whole names, of tags and of attributes."
        ),
        Case(
            '<!-- > <a href="x"> -->', "", 'Nothing in a comment is a link; it ends only at "-->".'
        ),
        Case("<script>'<a href=\"x\">'</script>", "", "Nothing in a script's text is a link."),
    ],
    "text": [
        Case("<p>a</p>", "a\n", "Remove the tags, and keep what is between them."),
        Case(
            "a<br>b", "a\nb\n", "A tag separates words: put a blank or a line break in its place."
        ),
        Case(
            "<i>a</i><i>b</i>",
            "a\nb\n",
            "<.*> is greedy, and takes all from the first tag to the last.",
        ),
        Case(
            "<p\nid=x>a",
            "a\n",
            'A tag may span lines, and sed sees one at a time: try RS="<" in awk.',
        ),
        Case("x<body>a</body>x", "a\n", "Keep only what is between <body> and </body>."),
        Case("x<BODY id=b>a", "a\n", "The body tag may be in upper case, and may have attributes."),
        Case("a<!-- > x -->b", "a\nb\n", 'A comment may hold ">"; it ends only at "-->".'),
        Case('<p title="1>0">a', "a\n", 'A ">" inside quotes does not end the tag.'),
        Case(
            "<script>i<n;x</script>a",
            "a\n",
            'Drop a script\'s text too; a "<" in it starts no tag.',
        ),
        Case(
            "<title>x</title><style>x</style>a",
            "a\n",
            "A browser shows neither a style nor the title.",
        ),
        Case(
            "one < two <b>a</b>", "one \n< two \na\n", 'A "<" that no letter follows is only text.'
        ),
    ],
    "entities": [
        Case(
            "a&amp;b\n", "a b\n", "A special character separates words: put a blank in its place."
        ),
        Case(
            "&lt;a&gt;\n", " a \n", "&.*; is greedy, and a line may hold several: use the g flag."
        ),
        Case(
            "a&#10;b&#xA;c&frac12;\n",
            "a b c \n",
            "There are three forms, and a name may hold digits.",
        ),
        Case(
            "R&D is fun;\n",
            "R&D is fun;\n",
            'Only a name or a number may stand between "&" and ";".',
        ),
    ],
    "words": [
        Case("a b a\n", "2 a\n1 b\n", "uniq counts only neighbours, so sort first."),
        Case(" a\n", "1 a\n", "A separator at the start gives an empty line, which is no word."),
        Case("Web web\n", "2 web\n", "Ignore letter case."),
        Case(
            "EPL371 x_y\n",
            "1 epl\n1 x\n1 y\n",
            "All that is no letter separates, digits and _ too.",
        ),
        Case("café\n", "1 café\n", "A-Za-z cuts other letters in two: add \\200-\\377 to the set."),
    ],
    "stopwords": [
        Case(
            "3 the\n1 web\n",
            "1 web\n",
            "The list is your first argument, and the word the second field.",
        ),
        Case(
            "2 then\n1 nan\n", "2 then\n", 'Match whole words: "the" must not take "then" with it.'
        ),
    ],
    "rank": [
        Case("1 a\n2 b\n", "2 b\n1 a\n", "The most frequent comes first."),
        Case(
            "1 a\n1 b\n",
            "1 a\n1 b\n",
            "sort -r turns the ties around too; reverse one key: -k1,1nr -k2.",
        ),
        Case("9 a\n10 b\n", "10 b\n9 a\n", "Compare counts as numbers, not as text."),
        Case(
            "1 é\n1 z\n1 ab\n1 a\n", "1 a\n1 ab\n1 z\n1 é\n", "Ties go in byte order: set LC_ALL=C."
        ),
    ],
    "outgoing": [
        Case(
            _rows("p", "b", "a"),
            "p -> b, a\n",
            "One line for each page, with its links in their order.",
        ),
        Case(_rows("p", "a", "b", "a"), "p -> a, b\n", "List each link once."),
        Case(_rows("q", "x") + _rows("p", "x"), "p -> x\nq -> x\n", "Sort the lines by page."),
        Case(
            _rows("p", "#x", "mailto:a"),
            "",
            "Neither #part nor another scheme leads to a web page.",
        ),
        Case(
            _rows("p", "a.PDF?x", "a?b.pdf"),
            "p -> a?b.pdf\n",
            "A file's type is at the end of its path, before any ? or #.",
        ),
    ],
    "top-links": [
        Case("b\na\nb\n", "2 b\n1 a\n", "uniq counts only neighbours, so sort first."),
        Case("b\na\nc\nc\n", "2 c\n1 a\n1 b\n", "Ties go in byte order: reverse only the count."),
    ],
}
