"""One table drives both twins. The answers are written out, since twins can agree and be wrong."""

import subprocess

import pytest

from support.commands import AWKS, LIB, script
from tcpcrawl.compare import cases
from tcpcrawl.engines.twins import run_twin

HREF = ("links", "a.href")
CASES = {
    # links
    "the lab's three tags": (
        ("links",),
        '<a href="a"><link href="b"><script src="c"></script><img src="d">',
        "0\ta\thref=a\n12\tlink\thref=b\n27\tscript\tsrc=c\n",
    ),
    "any case and quotes": (HREF, "<A HREF='a'><a href=b>", "0\ta\thref=a\n12\ta\thref=b\n"),
    "a tag over lines": (HREF, '<a\r\nid="x"\nhref\n=\n"a"\n>', "0\ta\thref=a\n"),
    "a value over lines": (HREF, '<a href="a\r\n\tb">', "0\ta\thref=a&#13;&#10;&#9;b\n"),
    "a known shape over lines": (
        HREF,
        '<a href="a"><a href="b\nc">',
        "0\ta\thref=a\n12\ta\thref=b&#10;c\n",
    ),
    "a known shape, were a line break a quote": (
        HREF,
        '<a href="a"><a href="b\n>">',
        "0\ta\thref=a\n12\ta\thref=b&#10;>\n",
    ),
    "a tag whose quotes look like a known one's": (
        HREF,
        "<p x='\"\"'><p x='\"' y=\"'><a href=no>\">",
        "",
    ),
    "> in a value": (HREF, '<a title="1>0" href="a">', "0\ta\thref=a\n"),
    "a tag in a value": (HREF, "<p title='<a href=no>'><a href=a>", "23\ta\thref=a\n"),
    "href inside a value": (HREF, '<a title="x href=" href="a">', "0\ta\thref=a\n"),
    "a name that ends in href": (HREF, '<a data-href="no"><abbr href="no">', ""),
    "the first of two": (HREF, '<a href="a" href="no">', "0\ta\thref=a\n"),
    "no value": (HREF, "<a href><a href=>", "0\ta\thref=\n8\ta\thref=\n"),
    "a quote in a bare value": (HREF, '<a href=a"b><a href=c>', '0\ta\thref=a"b\n12\ta\thref=c\n'),
    "a slash ends no bare value": (HREF, "<a href=a/>", "0\ta\thref=a/\n"),
    "comments": (HREF, "<!-- > <a href=no> --><!--><a href=a>", "27\ta\thref=a\n"),
    "raw text": (HREF, "<style><a href=no></style><textarea><a href=no></TEXTAREA >", ""),
    "a script that writes one": (
        HREF,
        "<script><!--<script></script><a href=no>--></script><a href=a>",
        "52\ta\thref=a\n",
    ),
    "an empty SVG title": (HREF, "<svg><title/></svg><a href=a>", "19\ta\thref=a\n"),
    "an end tag": (HREF, "</a href=no>", ""),
    "a tag cut off": (HREF, '<a href="a"', ""),
    "several attributes": (
        ("links", "meta.name", "meta.content", "*.id"),
        "<meta content=b id=c name=a><p id=d>",
        "0\tmeta\tname=a\tcontent=b\tid=c\n28\tp\tid=d\n",
    ),
    "a whole tag": (
        ("links", "template", "template.id", "b"),
        '<Template id="t"><i><b x="1"></template id=no><!-- <b> --></b >',
        "0\ttemplate\tid=t\n20\tb\n29\t/template\n58\t/b\n",
    ),
    "one shape, with its values in another order than wanted": (
        ("links", "a.href", "a.id"),
        """<a id="1" href="2"><a id='3' href='4"'><a id="5" href="">""",
        '0\ta\thref=2\tid=1\n19\ta\thref=4"\tid=3\n39\ta\thref=\tid=5\n',
    ),
    "style text": (
        ("links", "style.#text"),
        "<style>a&b<c\n</style>",
        "0\tstyle\t#text=a&amp;b<c&#10;\n",
    ),
    "a huge value": (HREF, f'<a href="{"<x" * 50000}">', f"0\ta\thref={'<x' * 32768}\n"),
    # text
    "only the body": (("text",), "<title>t</title>no<body id=b>yes</body>no", "yes\n"),
    "tags separate": (("text",), "<body>a<b>b</b>c<!-- > \n -->d", "a\nb\nc\nd\n"),
    "no body tag": (("text",), "<title>no</title><style>no</style>a<p>b", "a\nb\n"),
    "no end tag": (("text",), "<BODY>a", "a\n"),
    "to the last end tag": (("text",), "<body>a</body>b</body>no", "a\nb\n"),
    "a body tag in a comment": (("text",), "<!--<body>-->no<body>a", "a\n"),
    "scripts": (("text",), '<body><script>i<n;j<m;k>0;"</body>"</script>a', "a\n"),
    "a stray <": (("text",), "1 < 2 <3", "1 \n< 2 \n<3\n"),
    "textarea": (("text",), "<textarea>a<b></textarea>", "a\n<b>\n"),
    "declarations": (("text",), "<!DOCTYPE html><?php no ?></ no>a", "a\n"),
    "an open comment": (("text",), "a<!-- no <p> no", "a\n"),
    "no text": (("text",), "", ""),
    # entities
    "three forms": (("entities",), "a&amp;b&#10;c&#xA;d&frac12;\n", "a b c d \n"),
    "a bare ampersand": (("entities",), "R&D is fun; &; &#;\n", "R&D is fun; &; &#;\n"),
    # words
    "counts": (("words",), "Web's a big web", "1 a\n1 big\n1 s\n2 web\n"),
    "digits separate": (("words",), "1 EPL371 x_y 2", "1 epl\n1 x\n1 y\n"),
    "awk's numbers": (("words",), "nan inf nan infinity", "1 inf\n1 infinity\n2 nan\n"),
    "other scripts": (("words",), "Ωμέγα É", "1 É\n1 Ωμέγα\n"),
    "references": (
        ("words", "--references"),
        "Caf&eacute;, 1e3 1000 01 1",
        "1 01\n1 1\n1 1000\n1 1e3\n1 Caf&eacute;\n",
    ),
    "no words": (("words",), "", ""),
    # rank
    "by number": (("rank",), "9 a\n10 b\n", "10 b\n9 a\n"),
    "ties by code point": (("rank",), "1 é\n1 z\n1 ab\n1 a\n", "1 a\n1 ab\n1 z\n1 é\n"),
    "nothing to rank": (("rank",), "", ""),
    # outgoing
    "sorted, once each": (
        ("outgoing",),
        "h\tb\tx\nh\ta b\tz\nh\ta\tz\nh\ta\ty\nh\ta\tz\n",
        "a -> z, y\na b -> z\nb -> x\n",
    ),
    "not pages": (
        ("outgoing",),
        "".join(f"h\tp\t{x}\n" for x in ("", "#x", "mailto:a", "FTP://a/", "a.PDF?x#y", "h/a.css")),
        "",
    ),
    "pages": (
        ("outgoing",),
        "".join(f"h:81\tp\t{x}\n" for x in ("//a.zip", "a.php?f=b.pdf", "a.pdf/", "h:81/a", "?q")),
        "p -> //a.zip, a.php?f=b.pdf, a.pdf/, h:81/a, ?q\n",
    ),
    "names like numbers": (
        ("outgoing",),
        "h\t1\t1\nh\t1\t1.0\nh\t01\t1\n",
        "01 -> 1\n1 -> 1, 1.0\n",
    ),
}


CASES |= {
    f"{stage}, as told to students: {case.given!r}": ((stage,), case.given, case.expected)
    for stage, its_cases in cases.CASES.items()
    for case in its_cases
    if stage not in ("fetch", "stopwords")  # They take arguments; see test_mine.py.
}


def run(engine, step, data):
    return run_twin(step, data) if engine == "twin" else script(*step, data=data, awk=engine)


@pytest.mark.parametrize("engine", ["twin", *AWKS])
@pytest.mark.parametrize(("step", "given", "expected"), CASES.values(), ids=CASES)
def test_stage(engine, step, given, expected):
    assert run(engine, step, given.encode()).decode() == expected


@pytest.mark.parametrize("engine", ["twin", *AWKS])
@pytest.mark.parametrize(
    ("listed", "kept"), [("the\nnan\n", b"2 then\n"), ("", b"3 the\n2 then\n1 nan\n")]
)
def test_stopwords(engine, listed, kept, tmp_path):
    path = tmp_path / r"a=b\t list"
    path.write_text(listed)
    assert run(engine, ("stopwords", str(path)), b"3 the\n2 then\n1 nan\n") == kept


@pytest.mark.parametrize("name", sorted(p.name for p in LIB.glob("*.sh") if p.stem != "common"))
def test_a_script_says_how_to_call_it(name):
    wrong = [] if name in ("connect.sh", "watcher.sh") else ["--wrong"]
    result = subprocess.run([LIB / name, *wrong], input="", capture_output=True, text=True)
    assert (result.returncode, result.stdout) == (2, "")
    assert result.stderr.startswith(f"usage: {name} ")
