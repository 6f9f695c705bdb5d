"""The three analyses, on pages that any crawler might have saved."""

import os
import pty

import pytest

from support.commands import the_one_line
from support.scripted import linking, reply

TOKENIZER = "tokenizer-stopwords-removed"
PAGE = """<html><head><title>Title</title></head><BODY class="x">
    <h1>Hello, the WORLD!</h1> hello<br>Computer 42 EPL371 <!-- a > hidden
    comment --> <script>if (i<n) code()</script> R&D is fun; caf&eacute; Café&nbsp;hello
    </BODY>after</html>"""


def test_tokenizer(lab):
    lab.put({"host/a.html": PAGE})
    expected = "3 hello\n1 caf\n1 café\n1 computer\n1 epl\n1 fun\n1 r\n1 world\n"
    assert lab.analyze(TOKENIZER, "a.html").stdout == expected
    assert (lab.folder / "tokenizer.txt").read_text() == expected
    assert lab.litter() == []


def test_lexicon_decodes_special_characters_and_adds_up_pages(lab):
    lab.put({"a/1.html": PAGE, "b/deep/2.HTM": "world", "b/3.txt": "no", "b/new\nline.html": "fun"})
    result = lab.analyze("--lexicon")
    assert result.stdout == "3 hello\n2 café\n2 fun\n2 world\n1 computer\n1 epl\n1 r\n"
    assert (lab.folder / "lexicon.txt").read_text() == result.stdout
    assert "3 pages of a, b" in result.stderr
    assert lab.analyze("lexicon", "http://B/").stdout == "1 fun\n1 world\n"


def test_pages_are_decoded_by_their_http_or_meta_charset(lab, serve):
    pages = {
        "/meta": reply("<meta charset=gb2312>中文".encode("gb2312")),
        "/latin": reply("<meta charset=ISO-8859-1>Été".encode("latin-1")),
        "/http": reply(
            "<meta charset=utf-8>Λόγος".encode("iso-8859-7"), type="text/html; charset=greek"
        ),
    }
    lab.crawl(serve(pages | {"/": linking(*pages)}).url)
    assert lab.analyze("lexicon").stdout == "3 link\n1 été\n1 λόγος\n1 中文\n"
    assert lab.analyze(TOKENIZER, "http.html").stdout == "1 λόγος\n"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_which_stop_words_apply(lab, encoding):
    lab.put({"host/a.html": "the Été don't comment mine"})
    assert lab.analyze("lexicon").stdout == "1 comment\n1 été\n"
    (lab.home / "stopwords.txt").write_bytes(
        "ÉTÉ \r\n\r\n# comment\r\nDon't, mine".encode(encoding)
    )
    assert lab.analyze("lexicon").stdout == "1 comment\n1 the\n"
    (lab.home / "empty").touch()
    assert lab.analyze("lexicon", "--stopwords", "empty").stdout.count("\n") == 6


def test_where_filename_is_looked_for(one_lab):
    lab = one_lab
    lab.put({"a/x.html": "alpha", "b/x.html": "beta", "b/d/y.htm": "gamma"})
    assert lab.analyze(TOKENIZER, "b/x.html").stdout == "1 beta\n"
    assert lab.analyze(TOKENIZER, "d/y.htm").stdout == "1 gamma\n"
    line = the_one_line(lab.analyze(TOKENIZER, "x.html", status=1))
    assert "/data/a/x.html" in line and "/data/b/x.html" in line
    (lab.home / "x.html").write_text("local")
    assert lab.analyze(TOKENIZER, "x.html").stdout == "1 local\n"


def test_outgoing_links(lab):
    page = """<a href="http://example.org/x"><A HREF='schedule.html#top'><a href="syllabus.pdf">
        <a href="#part"><a href="mailto:a@b"><a href="q?a=1&amp;b=2"><link href="no.html">
        <a href="long-\n  name.html"><a href="schedule.html#top"><!-- <a href="no.html"> -->
        <a href="host:81/own"><a href="esc\x1b[2J"><a href="é">"""
    lab.put({"host:81/index.html": page, "host:81/a/b.htm": linking("../"), "host:81/no.html": ""})
    links = "http://example.org/x, schedule.html#top, q?a=1&b=2, long-name.html"
    links += ", host:81/own, esc%1B[2J, é"
    expected = f"a/b.htm -> ../\nindex.html -> {links}\n"
    assert lab.analyze("show-outgoing-links").stdout == expected
    assert (lab.folder / "outgoinglinks.txt").read_text() == expected
    lab.put({"other/x.html": linking("y")})
    assert lab.analyze("show-outgoing-links").stdout.endswith(
        f"host:81/index.html -> {links}\nother/x.html -> y\n"
    )


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ([], 2, "OPTION is missing"),
        (["words"], 2, "unknown OPTION"),
        ([TOKENIZER], 2, "needs a FILENAME"),
        ([TOKENIZER, "a.txt"], 2, ".html or .htm"),
        (["lexicon", "host", "extra"], 2, "extra"),
        ([TOKENIZER, "absent.html"], 1, "absent.html"),
        (["lexicon", "absent"], 1, "holds host"),
        (["lexicon", "--stopwords", "absent"], 1, "absent: No such file"),
        (["show-outgoing-links", "--dir", "empty"], 1, "run the crawler first"),
    ],
)
def test_an_error_keeps_earlier_results(one_lab, arguments, status, cause):
    one_lab.put({"host/a.html": "word"})
    (one_lab.folder / "lexicon.txt").write_text("earlier")
    result = one_lab.analyze(*arguments, status=status)
    assert cause in result.stderr and len(result.stderr.splitlines()) == status
    assert ((one_lab.folder / "lexicon.txt").read_text(), result.stdout) == ("earlier", "")


def test_a_terminal_gets_the_top_20_and_quiet_gets_nothing(one_lab):
    one_lab.put({"host/a.html": " ".join("x" * length for length in range(1, 31))})
    ours, theirs = pty.openpty()
    assert "30 lines (these are the first 20)" in one_lab.analyze("lexicon", stdout=theirs).stderr
    assert os.read(ours, 4096).count(b"\n") == 20
    quiet = one_lab.analyze("lexicon", "--quiet")
    assert quiet.stdout + quiet.stderr == ""
    assert "host/a.html\n" in one_lab.analyze("lexicon", "--verbose").stderr


def test_a_page_with_megabytes_between_two_tags(lab):
    page = f'<img src="data:{"A" * 5_000_000}">word' + linking("next")
    lab.put({"host/a.html": page, "host/b.html": "word"})
    assert lab.analyze("lexicon").stdout == "2 word\n1 link\n"
    assert lab.analyze("show-outgoing-links").stdout == "a.html -> next\n"


def test_one_page_is_found_in_the_catalog_whatever_its_name(one_lab, serve):
    greek = reply("<meta charset=utf-8>Λόγος".encode("greek"), type="text/html; charset=greek")
    site = serve({"/%C3%A9": greek})
    one_lab.crawl(site.url + "é")
    assert one_lab.analyze(TOKENIZER, "é.html").stdout == "1 λόγος\n"
    not_utf8 = os.fsdecode(b"\xff.html")
    one_lab.put({f"{site.host}/{not_utf8}": "word"})
    assert one_lab.analyze(TOKENIZER, not_utf8).stdout == "1 word\n"


def test_a_graph_says_what_a_later_crawl_took_from_it(one_lab, serve):
    site = serve({"/": "<a href=a></a>", "/a": "<a href=gone></a>"})
    one_lab.crawl(site.url)
    assert "lacks" not in one_lab.analyze("graph").stderr
    one_lab.crawl(site.url, 0)
    assert "lacks the broken links and redirects of 1 of" in one_lab.analyze("graph").stderr
