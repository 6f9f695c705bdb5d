"""On three real manuals, the twins agree with each other and with an independent parser."""

import re
from collections import Counter

import pytest
from selectolax.lexbor import LexborHTMLParser
from turbohtml import unescape

from support.commands import AWKS, Lab
from support.realservers import REAL_SITES
from support.twins import PAGE_STAGES, assert_script_gives, twin_outputs
from tcpcrawl.page.references import decode_attribute

each_site = pytest.mark.parametrize("site", REAL_SITES.values(), ids=REAL_SITES)


def outputs_in_every_awk(step, site):
    paths = sorted(site.rglob("*.html"))
    assert len(paths) > 500
    outputs = twin_outputs(step, paths)
    for awk in AWKS:
        assert_script_gives(outputs, step, paths, awk)
    return zip(paths, outputs, strict=True)


@each_site
def test_links(site):
    for path, rows in outputs_in_every_awk(PAGE_STAGES["links"], site):
        ours = {decode_attribute(raw) for raw in re.findall("\t(?:href|src)=(.*)", rows.decode())}
        nodes = LexborHTMLParser(path.read_bytes()).css("a[href], link[href], script[src]")
        theirs = {node.attrs["src" if node.tag == "script" else "href"] or "" for node in nodes}
        assert ours == theirs, path


@each_site
def test_text(site):
    """Letters, not words: a parser drops a stray end tag, where for us each tag parts words."""
    for path, text in outputs_in_every_awk(PAGE_STAGES["text"], site):
        tree = LexborHTMLParser(path.read_bytes().rsplit(b"</body>", 1)[0])  # The lab's rule.
        tree.strip_tags(["script", "style"])
        ours, theirs = unescape(text.decode(errors="replace")), tree.body.text()
        assert Counter("".join(ours.split())) == Counter("".join(theirs.split())), path


@each_site
@pytest.mark.parametrize("option", ["lexicon", "show-outgoing-links"])
def test_whole_analyses(site, option, tmp_path):
    lab = Lab(tmp_path, "python")
    (lab.folder / "data").mkdir(parents=True)
    (lab.folder / "data/host").symlink_to(site)
    expected = lab.analyze(option).stdout
    assert expected.count("\n") > 500
    for awk in AWKS:
        assert Lab(tmp_path).analyze(option, env={"AWK": awk}).stdout == expected
