"""A failure for lack of time is no verdict until it has happened with nothing else running."""

from lab_support import MODEL, small_lab

from tcpcrawl.lab.grading import Grader
from tcpcrawl.lab.sources import Source
from tcpcrawl.lab.teacher import read_lab


def test_a_second_try_redoes_the_timed_item_and_what_it_blocked_and_no_other(tmp_path):
    lab = read_lab(small_lab(tmp_path, "first-page", "depth", "words", seconds=60))
    # With no time at all, as on a machine that is busy with everything else.
    rushed = lab._replace(rubric=lab.rubric._replace(limits=lab.rubric.limits._replace(seconds=0)))
    source = Source("model", MODEL)
    first = Grader(rushed, []).grade(source)
    assert first.outcomes["first-page"].depends_on_timing and first.outcomes["depth"].blocked_by
    first.outcomes["words"].depends_on_timing = False

    second = Grader(lab, []).grade(source, first).outcomes
    assert {name: (each.passed, each.was_run_alone) for name, each in second.items()} == {
        "first-page": (True, True),
        "depth": (True, True),
        "words": (first.outcomes["words"].passed, False),
    }
