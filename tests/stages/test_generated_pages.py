"""The twins agree on seeded tag soup."""

import random
import re
import shutil
import subprocess
import sys

import pytest

from support.commands import AWKS, ENVIRONMENT, LIB, ROOT, script
from support.soup import soup
from support.twins import PAGE_STAGES, assert_script_gives, twin_outputs
from tcpcrawl.engines.twins import run_twin


@pytest.mark.parametrize("step", PAGE_STAGES.values(), ids=PAGE_STAGES)
def test_page_stages(step, tmp_path):
    generator = random.Random(1)
    paths = [tmp_path / str(number) for number in range(4000)]
    for path in paths:
        path.write_bytes(soup(generator, 30))
    outputs = twin_outputs(step, paths)
    assert sum(map(bool, outputs)) > 1000
    for awk in AWKS:
        assert_script_gives(outputs, step, paths, awk)


@pytest.mark.parametrize("awk", AWKS)
def test_tags_that_are_nearly_of_one_shape(awk, tmp_path):
    """links.awk takes a short cut for tags that differ only in their values."""
    generator = random.Random(5)
    pieces = [*"\"'=/ \n", '""', "x", "?a=b", " id=", " href=", " k="]

    def attribute():
        quote = generator.choice(['"', '"', "'", ""])
        value = "".join(generator.choices(pieces, k=generator.randrange(4)))
        return f" {generator.choice(['id', 'href', 'k'])}={quote}{value}{quote}"

    paths = [tmp_path / str(number) for number in range(10_000)]
    for path in paths:
        tag = "".join(attribute() for _ in range(generator.randrange(1, 4)))
        path.write_text(f'<a{tag}>text<a href="next">')
    step = ("links", "a.href", "*.id")
    assert_script_gives(twin_outputs(step, paths), step, paths, awk)


@pytest.mark.parametrize("awk", AWKS)
def test_word_stages(awk):
    generator = random.Random(2)
    noise = bytes(generator.choices(range(1, 256), k=20000))
    data = soup(generator, 20000) + noise + b"\n"
    counts = run_twin(("words",), data)
    for step in (("entities",), ("words",), ("words", "--references")):
        assert script(*step, data=data, awk=awk) == run_twin(step, data)
    assert script("words-classic", data=data) == counts
    assert script("top-links", data=counts + counts[:999]) == run_twin(
        ("top-links",), counts + counts[:999]
    )
    assert script("rank", data=counts) == run_twin(("rank",), counts)


@pytest.mark.parametrize("awk", AWKS)
def test_outgoing(awk):
    generator = random.Random(3)
    parts = [*"/?#:.", "//", "http", "HTTPS:", "h:81", "a", "pdf", ".CSS", ".html", "é", " ", "1"]
    rows = "".join(
        f"h:81\t{page}\t{''.join(generator.choices(parts, k=generator.randrange(6)))}\n"
        for page in generator.sample(range(500), 500)
        for _ in range(10)
    ).encode()
    assert script("outgoing", data=rows, awk=awk) == run_twin(("outgoing",), rows)


def without_speed_rules(path):
    """Each paragraph that opens with that comment goes."""
    return re.sub(r"(?m)^ *# Only for speed.*\n(.+\n)*", "", path.read_text())


@pytest.mark.parametrize("step", PAGE_STAGES.values(), ids=PAGE_STAGES)
def test_what_is_only_for_speed_changes_no_byte(step, tmp_path):
    generator = random.Random(4)
    paths = [tmp_path / str(number) for number in range(1000)]
    for path in paths:
        path.write_bytes(soup(generator, 30))
    expected = b"".join(output + b"\n" for output in twin_outputs(step, paths))

    copy = tmp_path / "copy"
    shutil.copytree(ROOT / "pysrc/tcpcrawl", copy / "tcpcrawl")
    shutil.copytree(LIB, copy / "tcpcrawl/lib")
    for name in ("html", "links", "text"):
        for path in (copy / f"tcpcrawl/lib/{name}.awk", copy / f"tcpcrawl/stages/{name}.py"):
            assert "is_ordinary_tag" in path.read_text()
            path.write_text(without_speed_rules(path))
            assert "is_ordinary_tag" not in path.read_text()
    for engine in ("shell", "python"):
        command = [sys.executable, "-m", "tcpcrawl", "stage", step[0], "--batch", *step[1:]]
        names = "".join(f"{path}\n" for path in paths).encode()
        output = subprocess.check_output(
            [*command, "--engine", engine], input=names, cwd=copy, env=ENVIRONMENT
        )
        assert output == expected


HOSTILE = {
    "a quote that never closes": (b'<a href="' + b"<p>x</p>\n" * 100_000, b""),
    "many attributes": (b"<a " + b"x=1 " * 200_000 + b"href=y>", b"0\ta\thref=y\n"),
    "many quoted attributes": (b"<a " + b'x="1" ' * 200_000 + b'href="y">', b"0\ta\thref=y\n"),
    "many values with a <": (b"<a " + b'x="<" ' * 30_000 + b"href=y>", b"0\ta\thref=y\n"),
    "a comment that never closes": (b"<!--" + b"<a href=no>-" * 100_000, b""),
}


@pytest.mark.parametrize(("page", "rows"), HOSTILE.values(), ids=HOSTILE)
def test_hostile_pages(page, rows):
    assert run_twin(("links",), page) == rows
    for awk in AWKS:
        assert script("links", data=page, awk=awk) == rows


@pytest.mark.parametrize("awk", AWKS)
def test_a_batch_takes_names_that_awk_would_not(awk, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["page=2.html", "-", " a b", "empty"]
    for name in names:
        (tmp_path / name).write_text(name.replace("empty", ""))
    batch = script("text", "--batch", data="\n".join(names).encode(), awk=awk)
    assert batch == b"page=2.html\n\n-\n\n a b\n\n\n"
