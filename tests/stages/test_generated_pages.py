"""The twins agree on seeded tag soup."""

import random

import pytest

from support.commands import AWKS, script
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
