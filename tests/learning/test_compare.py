"""`analyzer compare` on a terminal, and --trace."""

import random
import re

import pytest

from support.commands import LIB, the_one_line
from tcpcrawl.compare.excerpts import key_steps, whole_file
from tcpcrawl.compare.pieces import pieces_of
from tcpcrawl.compare.trace import trace
from tcpcrawl.engines.twins import run_twin

PAGE = """<title>Web</title>
<body><a href="web.html">Web</a>, the cobweb <a href="a.pdf">\x1b[2J[red]
<!-- web --><script>web</script>&web; w<b>eb</b> w&#101;b
WEB2</body>web"""
STAGES = "connect fetch decode links outgoing top-links text entities words fold stopwords rank"


@pytest.fixture
def compare(one_lab):
    (one_lab.home / "p.html").write_text(PAGE)
    return lambda *flags, **options: one_lab.analyze("compare", "p.html", *flags, **options)


@pytest.mark.parametrize("columns", [80, 220])
def test_every_stage_is_shown_within_the_width(compare, one_lab, columns):
    shown = compare(env={"COLUMNS": str(columns)}).stdout
    assert re.findall(r"(?m)^(\S+) ═", shown) == STAGES.split()
    assert max(map(len, shown.splitlines())) == columns
    assert bool(re.search(r"lib/rank\.sh .* stages/rank\.py", shown)) == (columns > 80)
    assert len(re.findall(r"result +the bytes agree", shown)) == 10
    assert "\x1b" not in shown and "%1B[2J[red]" in shown
    assert one_lab.litter() == []


@pytest.mark.parametrize(
    ("stage", "removed"),
    [
        ("fetch", "the head: HTTP/1.1 200"),
        ("outgoing", "a.pdf"),
        ("text", "<!-- web -->"),
        ("entities", "&web;"),
        ("stopwords", "the"),
    ],
)
def test_one_stage_with_its_real_code_and_what_it_removed(compare, stage, removed):
    shown = compare("--stage", stage, env={"COLUMNS": "230"}).stdout
    assert re.findall(r"(?m)^(\S+) ═", shown) == [stage]
    assert all(line in shown for line in (LIB / f"{stage}.sh").read_text().splitlines())
    assert removed in re.search(r"(?m)^removed .*", shown)[0]


def test_counting_is_also_timed_the_classic_way(compare):
    assert re.search(
        r"shell [\d.]+ ms, sort \| uniq -c [\d.]+ ms, python", compare("--stage", "words").stdout
    )


def test_engines_that_differ_are_reported(compare, one_lab):
    awk = one_lab.home / "bad-awk"
    awk.write_text('#!/bin/sh\nmawk "$@" | sed s/cobweb/net/\n')
    awk.chmod(0o755)
    result = compare(env={"AWK": str(awk)}, status=1)
    assert "THE BYTES DIFFER" in result.stdout
    assert the_one_line(result) == "analyzer: the engines differ in text"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--stage", "x"], "choose from connect"),
        (["--mine", "text"], "STAGE=FILE"),
        (["--trace", " "], "WORD"),
        (["--trace", "a", "--stage", "text"], "do not go together"),
        (["--explain"], "goes with"),
        (["--html", "p.html"], "overwrite"),
    ],
)
def test_a_wrong_call(compare, flags, cause):
    assert cause in compare(*flags, status=2).stderr


def test_trace(compare):
    lines = compare("--trace", "Web").stdout.splitlines()
    assert lines[:-1:2] == [
        "line 1: dropped by text: in <title>",
        "line 2: dropped by text: in a tag",
        "line 2: counted",
        'line 2: not counted by words: part of "cobweb"',
        "line 3: dropped by text: in a comment",
        "line 3: dropped by text: in <script>",
        "line 3: dropped by entities: in a special character",
        "line 3: split by text: <b> is in it",
        "line 3: split by entities: &#101; is in it",
        "line 4: counted",
        "line 4: dropped by text: outside <body>",
    ]
    assert lines[-1].startswith('"web" stands in 11 places: 2 counted,')
    assert "dropped by stopwords" in compare("--trace", "the").stdout
    assert "this gives web" in compare("--trace", "web2").stdout


def test_trace_counts_what_the_pipeline_counts():
    generator = random.Random(4)
    parts = [
        "<b>",
        "<!--",
        "-->",
        "<body>",
        "</body>",
        "<",
        "&",
        ";",
        " ",
        "1",
        "é",
        "É",
        "e\u0301",
        "a",
    ]
    counted = 0
    for _ in range(2000):
        page = data = "".join(generator.choices(parts, k=12)).encode()
        assert "".join(piece.text for piece in pieces_of(page)).encode() == page
        for stage in ("text", "entities", "words", "fold"):
            data = run_twin((stage,), data)
        for count, word in map(str.split, data.decode().splitlines()):
            assert f": {count} counted" in list(trace(page, word, set()))[-1], page.decode()
            counted += 1
    assert counted > 2000


@pytest.mark.parametrize("stage", [*STAGES.split(), "walk"])
def test_excerpts_toml_still_finds_its_lines(stage):
    """An excerpt whose lines have changed falls back to the whole file."""
    sources = [source for step in key_steps(stage) for source in step.shell + step.python]
    assert sources
    for source in sources:
        assert source != whole_file(source.name) and len(source.code.splitlines()) <= 16
