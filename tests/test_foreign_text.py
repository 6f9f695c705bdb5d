"""Text from a page or a user keeps its meaning in each output, and a password gets into none."""

import subprocess

import pytest

from support.commands import ENVIRONMENT
from support.mirrors import mirror
from support.scripted import linking, redirect, reply
from tcpcrawl.cli.start import without_logins
from tcpcrawl.report.tables import as_csv


def test_a_soft_hyphen_parts_no_word_but_as_the_labs_special_character(lab):
    lab.put({"site.test/a.html": "<meta charset=utf-8>Wasser&shy;kraft Wasser\u00adkraft"})
    assert lab.analyze("lexicon").stdout.split() == ["2", "wasserkraft"]
    counted = lab.analyze("tokenizer-stopwords-removed", "a.html").stdout
    assert counted.split() == ["1", "kraft", "1", "wasser", "1", "wasserkraft"]


def test_top_links_and_its_pipeline_give_the_query_that_the_crawler_sent(lab, serve):
    page = reply(linking("é?q=é").encode("latin-1"), type="text/html; charset=latin1")
    site = serve({"/": page, None: "page"})
    lab.crawl(site.url)
    assert site.asked() == ["/", "/%C3%A9?q=%E9"]
    listed = lab.analyze("top-links").stdout
    assert listed.split() == ["1", f"{site.url}%C3%A9?q=%E9"]
    pipeline = lab.analyze("top-links", "--explain").stdout
    assert subprocess.check_output(["bash"], input=pipeline, env=ENVIRONMENT, text=True) == listed


def test_a_warc_has_the_bytes_of_each_header(one_lab, serve):
    moved = redirect("/voilà".encode().decode("latin-1"), x_note="\xe9; a=\xff")
    site = serve({"/": linking("old"), "/old": moved, "/voil%C3%A0": "page"})
    mirror(one_lab, site.url, "--warc", "a.warc")
    stored = (one_lab.home / "a.warc").read_bytes()
    assert "\r\nLocation: /voilà\r\n".encode() in stored
    assert b"\r\nX-Note: \xe9; a=\xff\r\n" in stored


def test_a_csv_cell_holds_no_control_character_and_no_formula():
    assert as_csv([["a\x1b[2J\x9b", "\t=1", " =1", -1, None]]) == "a%1B[2J%C2%9B,%09=1,' =1,-1,\r\n"


def test_a_listed_link_cannot_drive_a_terminal(one_lab, serve):
    one_lab.crawl(serve({"/": linking("http://[\x1b[2J")}).url)
    listed = one_lab.run("tcpcrawl", "list", "done", "--format", "csv").stdout
    assert "%1B[2J" in listed
    assert "\x1b" not in listed


@pytest.mark.parametrize(
    "arguments",
    [
        *(("crawler", f"http://bob:SECRET{mark}x@localhost/", 1) for mark in "/?#\\"),
        ("crawler", "bob:x/SECRET @SECRET@localhost", 1),
        ("crawler", "ftp://bob:SECRET@localhost/", 1),
        ("crawler", "http://SECRET@localhost:port/", 1),
        ("crawler", 1, "http://bob:SECRET'\\@localhost/"),
        ("crawler", "localhost", 1, "bob:SECRET@localhost"),
        ("crawler", "localhost", 1, "--brokr=redis://:SECRET@localhost"),
        ("crawler", "localhost", 1, "--delay", "http://bob:SECRET@localhost"),
        ("tcpcrawl", "http://bob:SECRET@localhost/"),
        ("tcpcrawl", "check", ".", "bob:SECRET@localhost"),
        ("analyzer", "http://bob:SECRET@localhost/"),
    ],
    ids=str,
)
def test_no_error_shows_a_password(one_lab, arguments):
    said = one_lab.run(*arguments, status=2).stderr
    assert "***@localhost" in said
    assert "SECRET" not in said


@pytest.mark.parametrize(
    ("typed", "shown"),
    [
        ("http://bob:123/SECRET@host/", "http://***@host/"),
        ("http://localhost:8080/@bob", "http://localhost:8080/@bob"),
        ("site.test:81/a@1.0", "site.test:81/a@1.0"),
        ("http://intranet/a@b", "http://intranet/a@b"),
        ("logo@2x.html", "logo@2x.html"),
    ],
)
def test_an_at_sign_is_hidden_only_where_it_may_end_a_login(typed, shown):
    assert without_logins(f"cannot get {typed}", [typed]) == f"cannot get {shown}"


def test_no_part_of_a_proxys_password_is_taken_for_its_host(one_lab, serve):
    site = serve({})
    proxy = {"http_proxy": f"http://bob:x@{site.host}/SECRET@localhost"}
    said = one_lab.crawl("site.test", env=proxy, status=1).stderr
    assert "%2F" in said
    assert "SECRET" not in said
    assert site.log == []
