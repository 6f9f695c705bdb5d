"""Outside test sets, through our own code. docs/conformance.md explains each miss.

The sets are not part of the project. They are read from $TCPCRAWL_SUITES or ../shared/suites.
"""

import ast
import json
import os
import re
from pathlib import Path

import pytest
import webencodings
from turbohtml import unescape

from support.commands import AWKS, ROOT
from support.twins import assert_script_gives, twin_outputs
from tcpcrawl import urls
from tcpcrawl.crawl.robots_txt import parse_rules
from tcpcrawl.page.references import decode_attribute
from tcpcrawl.stages.decode import charset_of, decode

SUITES = Path(os.environ.get("TCPCRAWL_SUITES", ROOT.parent / "shared/suites"))
pytestmark = pytest.mark.skipif(not SUITES.is_dir(), reason=f"no outside test sets in {SUITES}")


def misses_among(results):
    """`results` holds (input, expected, got). Returns their number, and the inputs that missed."""
    results = list(results)
    return len(results), [given for given, expected, got in results if expected != got]


def test_wpt_urls():
    def outcome(case):
        try:
            url = urls.resolve(case["base"], case["input"])
        except ValueError:
            return "malformed"
        return url and str(url)

    def expected(case):
        if case.get("failure"):
            return "malformed"
        if case["protocol"] in ("http:", "https:"):
            request = re.sub("//[^/]*", f"//{case['host']}", case["href"], count=1)
            return request.partition("#")[0]
        return None

    cases = json.loads((SUITES / "wpt-url/urltestdata.json").read_text())
    cases = [case for case in cases if isinstance(case, dict)]
    assert misses_among((case["input"], expected(case), outcome(case)) for case in cases) == (
        891,
        [],
    )


def test_html5lib_encodings():
    results = [
        (page, webencodings.lookup(label.decode()).name, charset_of(page).lower())
        for path in sorted((SUITES / "html5lib-tests/encoding").glob("*.dat"))
        for page, label in re.findall(rb"(?s)#data\n(.*?)\n#encoding\n(\S+)", path.read_bytes())
    ]
    assert misses_among(results) == (82, [])


def test_robots_txt():
    def field(name, text):
        literals = re.search(rf'{name}:((?:\s*"(?:[^"\\]|\\.)*")+)', text)[1]
        ascii_only = re.sub("[\x80-\xff]", lambda byte: rf"\x{ord(byte[0]):02x}", literals)
        return ast.literal_eval(f"({ascii_only})").encode("latin-1")

    results = []
    for path in sorted((SUITES / "robotstxt-spec").glob("*.textproto")):
        for test in re.split("(?=robotstxt:)", path.read_text("latin-1"))[1:]:
            for case in re.split("(?=testurl:)", test)[1:]:
                if "GOOGLE_SPECIFIC" not in case:
                    content, url = field("robotstxt", test), field("testurl", case).decode()
                    rules = parse_rules(content, field("useragent", case).decode())
                    forbidden = bool(rules.objection(urls.parse(url)))
                    results.append(((content, url), "outcome: DISALLOWED" in case, forbidden))
    total, misses = misses_among(results)
    assert (total, [url.rpartition("/")[2] for _, url in misses]) == (124, ["ツ", "ツ", "baz"])


@pytest.fixture(scope="module")
def tokenizer_cases(tmp_path_factory):
    """The cases that start in the data state, each saved as the body of a page."""
    folder, cases = tmp_path_factory.mktemp("html5lib"), []
    for path in sorted((SUITES / "html5lib-tests/tokenizer").glob("*.test")):
        for case in json.loads(path.read_text()).get("tests", []):
            is_data = "Data state" in case.get("initialStates", ["Data state"])
            if is_data and not case.get("doubleEscaped"):
                page = folder / str(len(cases))
                page.write_bytes(decode(f"<body>{case['input']}".encode(), "utf-8"))
                cases.append((case["input"], case["output"], page))
    return cases


def run_in_both_engines(step, cases):
    pages = [page for _, _, page in cases]
    outputs = twin_outputs(step, pages)
    for awk in AWKS:
        assert_script_gives(outputs, step, pages, awk)
    return zip(cases, (output.decode() for output in outputs), strict=True)


def test_html5lib_text(tokenizer_cases):
    def flat(text):
        return re.sub("[\r\n]", "", text)  # Each tag gives us a line break.

    total, misses = misses_among(
        (given, flat("".join(t[1] for t in tokens if t[0] == "Character")), flat(unescape(text)))
        for (given, tokens, _), text in run_in_both_engines(("text",), tokenizer_cases)
    )
    others = [given for given in misses if not re.fullmatch(r"&#[xX]\w+;|(?s:.*)\0(?s:.*)", given)]
    assert (total, len(misses), others) == (6684, 103, ["</", "<", "</", "<<"])


def test_html5lib_attributes(tokenizer_cases):
    tags = [token for _, tokens, _ in tokenizer_cases for token in tokens if token[0] == "StartTag"]
    names = sorted({name for tag in tags for name in tag[2] if re.fullmatch("[a-z:-]+", name)})

    def expected(tokens):
        starts = (token for token in tokens if token[0] == "StartTag")
        return [(tag[1], name, tag[2][name]) for tag in starts for name in names if name in tag[2]]

    def found(rows):
        return [
            (tag, field.partition("=")[0], decode_attribute(field.partition("=")[2]))
            for _, tag, *fields in (row.split("\t") for row in rows.split("\n")[:-1])
            for field in fields
        ]

    step = ("links", *(f"*.{name}" for name in names))
    total, misses = misses_among(
        (given, expected(tokens), found(rows))
        for (given, tokens, _), rows in run_in_both_engines(step, tokenizer_cases)
    )
    assert (total, ["\0" in given for given in misses]) == (6684, [True] * 5)
