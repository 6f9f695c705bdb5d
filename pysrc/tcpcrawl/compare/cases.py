"""Small inputs with known answers, for a student's stage (`--mine`) and for ours (the tests)."""

from typing import NamedTuple

STOPLIST = b"the\nnan\n"  # For the cases of `stopwords`.

_QUOTED_BRACKET = r"""=\s*("[^"<>]*[<>]|'[^'<>]*[<>])"""
_TWO_LINES = r"\n."


class Case(NamedTuple):
    given: str
    expected: str
    hint: str
    # For a rule that is ours and not the handout's: a pattern for the inputs on which it matters.
    extra: str = ""


def _body(content: str) -> str:
    return f"<body>{content}</body>"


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
        Case("<a href='a'>", "0\ta\thref=a\n", "A value may stand in single quotes too."),
        Case(
            '<A HREF="a">',
            "0\ta\thref=a\n",
            "Names may be in upper case.",
            extra=r"<(A|LINK|SCRIPT)\s|\s(HREF|SRC)\s*=",
        ),
        Case(
            "<a href=b.html>",
            "0\ta\thref=b.html\n",
            "A value may have no quotes at all.",
            extra=r"""(?i)\s(href|src)\s*=\s*[^\s"']""",
        ),
        Case(
            '<link href="b"><script src="c"></script>',
            "0\tlink\thref=b\n15\tscript\tsrc=c\n",
            "A line may hold several links, and not only in <a>.",
        ),
        Case(
            '<a\nid="x"\nhref="a"\n>',
            "0\ta\thref=a\n",
            'A tag may span lines: try RS="<" in awk.',
        ),
        Case(
            '<a\r\nhref\n=\n"a">',
            "0\ta\thref=a\n",
            'Blanks and line breaks may stand around the "=".',
            extra=r"(?i)(href|src)(\s+=|=\s)",
        ),
        Case(
            '<a title="1>0" href="a">',
            "0\ta\thref=a\n",
            'A ">" inside quotes does not end the tag.',
            extra=_QUOTED_BRACKET,
        ),
        Case(
            '<a data-href="x"><abbr href="x">', "", "Match whole names, of tags and of attributes."
        ),
        Case(
            '<!-- > <a href="x"> -->',
            "",
            'Nothing in a comment is a link; it ends only at "-->".',
            extra=r"(?is)<!--((?!-->).){0,5000}(href|src)\s*=",
        ),
        Case(
            "<script>'<a href=\"x\">'</script>",
            "",
            "Nothing in a script's text is a link.",
            extra=r"(?is)<script[^>]*>((?!</script).){0,5000}(href|src)\s*=",
        ),
    ],
    "text": [
        Case(_body("a"), "a\n", "Remove the tags, and keep what is between them."),
        Case(
            _body("<i>a </i>b"),
            "a \nb\n",
            "<.*> is greedy: it takes everything from the first tag to the last.",
        ),
        Case(
            _body("<p\nid=x>a"),
            "a\n",
            'A tag may span lines, and sed sees one line at a time: try RS="<" in awk.',
        ),
        Case("x<body>a</body>x", "a\n", "Keep only what is between <body> and </body>."),
        Case('x<body id="b">a</body>', "a\n", "The body tag may have attributes."),
        Case(_body("a <!-- > x -->b"), "a \nb\n", 'A comment may hold ">"; it ends only at "-->".'),
        Case(
            _body("a<br>b"),
            "a\nb\n",
            "A tag separates words: put a blank or a line break in its place.",
            extra=r"[^\s>](<[^<>]*>)+[^\s<]",
        ),
        Case("x<BODY>a</BODY>", "a\n", "The body tag may be in upper case.", extra="</?B(ODY|ody)"),
        Case(
            "<title>x</title>a",
            "a\n",
            "On a page with no <body> tag, keep all text but the title.",
            extra=r"(?is)\A(?!.*<body)",
        ),
        Case("<body>a", "a\n", "A page may lack </body>.", extra=r"(?is)\A(?!.*</body)"),
        Case(
            _body('<p title="1>0">a'),
            "a\n",
            'A ">" inside quotes does not end the tag.',
            extra=_QUOTED_BRACKET,
        ),
        Case(
            _body("<script>i<n;x</script><style>x</style>a"),
            "a\n",
            'Drop the text of scripts and styles too; a "<" in it starts no tag.',
            extra=r"(?is)\A(?>.*?<body).*<(script|style)",
        ),
        Case(
            _body("one < two <b>a</b>"),
            "one \n< two \na\n",
            'A "<" that no letter follows is only text.',
            extra=r"<[^a-zA-Z/!?]",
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
        Case(
            "café\n",
            "1 café\n",
            "A-Za-z cuts other letters in two: add \\200-\\377 to the set.",
            extra=r"[^\0-\x7f]",
        ),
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
            extra=_TWO_LINES,
        ),
        Case("9 a\n10 b\n", "10 b\n9 a\n", "Compare counts as numbers, not as text."),
        Case(
            "1 é\n1 z\n1 ab\n1 a\n",
            "1 a\n1 ab\n1 z\n1 é\n",
            "Ties go in byte order: set LC_ALL=C.",
            extra=_TWO_LINES,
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
