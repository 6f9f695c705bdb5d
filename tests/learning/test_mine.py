"""A student's own stage."""

import re
import signal

import psutil
import pytest

from support.commands import LIB, ROOT, wait_until
from tcpcrawl.compare.cases import CASES


@pytest.fixture
def mine(one_lab):
    (one_lab.home / "p.html").write_text('<body><a href="x">One</a><p>two one &amp; the</p>\n')

    def attempt(stage, source, status, page="p.html", **options):
        (one_lab.home / "my.sh").write_bytes(source.encode())
        result = one_lab.analyze(
            "compare", page, "--mine", f"{stage}=./my.sh", status=status, **options
        )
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
    assert "input     'x<body>a</body>x'" in shown and "Hint: Keep only what is between" in shown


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


def from_model_answer(program, function):
    source = (ROOT / "examples/model-answer" / program).read_text()
    return re.search(rf"(?ms)^{function}\(\) {{.*?^}}\n", source)[0] + function


@pytest.mark.parametrize(
    ("stage", "program", "function"),
    [("text", "analyzer", "text_of"), ("links", "crawler", "links_in")],
)
def test_the_model_answer_passes_and_hears_what_ours_does_besides(mine, stage, program, function):
    source = from_model_answer(program, function)
    shown = mine(stage, source, status=0)
    assert "apart from layout" in shown and "Ours also handles these" in shown
    with_a_script = ROOT / "examples/site/notes/index.html"
    assert "may explain the difference" in mine(stage, source, status=0, page=with_a_script)


def test_a_page_with_no_body_is_not_held_against_a_filter_that_follows_the_handout(mine, one_lab):
    (one_lab.home / "bare.html").write_text("<p>no body here</p>\n")
    between_body_tags = r"tr '\n' ' ' | sed -nE 's/.*<body[^>]*>(.*)<\/body>.*/\1/p'"
    source = f"{between_body_tags} | {LIB}/text.sh"
    assert "with no <body> tag" in mine("text", source, status=0, page="bare.html")


def test_a_difference_that_no_extra_case_explains_still_counts(mine):
    source = from_model_answer("analyzer", "text_of") + " | sed s/One//"
    assert "may explain" not in mine("text", source, status=1)


def test_it_runs_in_the_students_own_locale(mine):
    source = "if [[ $LC_ALL == C ]]; then sort -k1,1nr -k2; else sort -rn; fi"
    assert "passes all" in mine("rank", source, status=0, env={"LC_ALL": "C"})
    assert "Your locale is the cause" in mine("rank", source, status=1, env={"LC_ALL": "C.UTF-8"})


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_nothing_that_a_filter_starts_outlives_us(one_lab, number):
    (one_lab.home / "p.html").write_text("web")
    (one_lab.home / "my.sh").write_text("sleep 600 & echo $! >pid.new; mv pid.new pid; wait")
    with one_lab.start("analyzer", "compare", "p.html", "--mine", "text=my.sh") as process:
        wait_until((one_lab.home / "pid").exists)
        sleeper = psutil.Process(int((one_lab.home / "pid").read_text()))
        process.send_signal(number)
    wait_until(lambda: has_ended(sleeper) and one_lab.litter() == [])


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
