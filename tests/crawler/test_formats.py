"""A catalog of every released format still opens, whole."""

import sqlite3
from contextlib import closing

import pytest

from support.commands import ROOT
from support.scripted import linking


@pytest.mark.parametrize("dump", sorted(ROOT.glob("tests/formats/*.sql")), ids=lambda p: p.stem)
def test_a_stored_crawl_is_resumed_and_analyzed(one_lab, serve, dump):
    site = serve({"/later": "later"})
    pages = {"index.html": linking("old", "later"), "old.html": "λόγος".encode("iso-8859-7")}
    one_lab.put({f"{site.host}/{name}": page for name, page in pages.items()})
    with closing(sqlite3.connect(one_lab.folder / "crawl.db")) as database:
        database.executescript(dump.read_text().replace("127.0.0.1:18080", site.host))
    one_lab.run("crawler", "--resume", "--max-pages", 9)
    assert site.asked() == ["/later"]
    assert one_lab.analyze("lexicon").stdout == "2 link\n1 later\n1 λόγος\n"
