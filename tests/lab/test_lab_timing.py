"""A failure for lack of time is no verdict until it has happened again, with a core to itself."""

from dataclasses import replace

from lab_support import MODEL, causes, hand_in, lab_command, lost, model_files, small_lab

from tcpcrawl.lab.grading import Grader
from tcpcrawl.lab.sandbox import Sandbox
from tcpcrawl.lab.submission import HandIn
from tcpcrawl.lab.teacher import read_lab


def test_a_second_try_redoes_the_timed_item_and_what_it_blocked_and_no_other(tmp_path):
    lab = read_lab(small_lab(tmp_path, "first-page", "depth", "words", seconds=60))
    # With no time at all, as on a machine that is busy with everything else.
    rushed = Sandbox(lab.rubric.limits._replace(seconds=0))
    slow = {name: f"/bin/sleep 30\n{code}" for name, code in model_files().items()}
    first = Grader(lab, rushed, {}).grade(HandIn("slow", hand_in(tmp_path / "slow", slow)))
    outcomes = first.record.outcomes
    assert outcomes["first-page"].depends_on_timing and outcomes["depth"].blocked_by
    outcomes["words"] = replace(outcomes["words"], depends_on_timing=False)

    Grader(lab, Sandbox(lab.rubric.limits), {}).try_again(HandIn("slow", MODEL), first)
    assert {name: (each.passed, each.was_run_alone) for name, each in outcomes.items()} == {
        "first-page": (True, True),
        "depth": (True, True),
        "words": (False, False),
    }


def test_a_crawler_that_never_ends_is_judged_from_the_servers_log(tmp_path):
    hand_in(
        tmp_path / "ann",
        model_files("crawler", "\ncrawl\n", "\ncrawl\nwhile :; do sleep 1; done\n"),
    )
    lab = small_lab(tmp_path, "first-page", "breadth-first", "saved-tree", seconds=3)
    lab_command(tmp_path, "grade", "ann", "--lab", lab, "--out", "out")
    assert lost(tmp_path / "out", "ann") == {"first-page"}
    assert [name for name, _, _ in causes(tmp_path / "out", "ann")] == ["never-ends"]


def test_pauses_between_pages_and_a_ping_cost_only_speed(tmp_path):
    polite = '  ping -c 1 "$host" || exit\n  sleep 20\n  fetch "$1"\n'
    hand_in(tmp_path / "ann", model_files("crawler", '  fetch "$1"\n', polite))
    lab = small_lab(tmp_path, "first-page", "breadth-first", "speed", seconds=3)
    lab_command(tmp_path, "grade", "ann", "--lab", lab, "--out", "out")
    assert lost(tmp_path / "out", "ann") == {"speed"}
    assert [name for name, _, _ in causes(tmp_path / "out", "ann")] == ["sleeps"]
