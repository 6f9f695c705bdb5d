"""A student's own stage."""

import pytest

from support.commands import LIB
from tcpcrawl.compare.cases import CASES


@pytest.fixture
def mine(one_lab):
    (one_lab.home / "p.html").write_text('<body><a href="x">One</a><p>two one &amp; the</p>\n')

    def attempt(stage, source, status):
        (one_lab.home / "my.sh").write_bytes(source.encode())
        result = one_lab.analyze("compare", "p.html", "--mine", f"{stage}=./my.sh", status=status)
        assert one_lab.litter() == []
        return result.stdout

    return attempt


@pytest.mark.parametrize("stage", CASES)
def test_our_own_scripts_pass(mine, stage):
    shown = mine(stage, f'exec {LIB}/{stage}.sh "$@"', status=0)
    assert "the same bytes as ours" in shown and f"all {len(CASES[stage])} test cases" in shown


def test_layout_and_a_windows_editor_are_forgiven(mine):
    source = "\ufeff#!/bin/sh\r\ntr -cs 'A-Za-z\\200-\\377' '\\n' |\r\n"
    source += "tr A-Z a-z | grep . | sort -r | uniq -c\r\n"
    assert "apart from layout" in mine("words", source, status=0)


def test_the_first_difference_the_smallest_case_and_a_hint(mine):
    shown = mine("text", "sed 's/<[^>]*>//g'", status=1)
    assert "first difference is at word 1" in shown and "yours  'Onetwo one" in shown
    assert "one 1 (ours 2)" in shown
    assert "input     'a<br>b'" in shown and "Hint: A tag separates words" in shown


def test_a_bug_that_this_page_does_not_show_is_still_found(mine):
    shown = mine("entities", "sed 's/&[^;]*;/ /g'", status=1)
    assert "the same bytes as ours" in shown and "R&D is fun;" in shown


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("sedd x", "status 127"),
        ("sleep 600", "did not end in time"),
        ("yes", "wrote without end"),
        ("echo x", "cannot read that"),
    ],
)
def test_a_filter_that_goes_wrong(mine, source, cause):
    assert cause in mine("words", source, status=1)
