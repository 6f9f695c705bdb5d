"""A lab that was handed out in format 1 keeps its items, rules and points, and its results open."""

import shutil

from lab_support import grades, hand_in, lab_command, model_files, record, scores

from support.commands import ROOT

OLD = ROOT / "tests/lab/format-1"


def test_its_rules_are_still_those_of_its_handout(tmp_path):
    assert "scores 100" in lab_command(tmp_path, "verify", OLD / "lab").stdout


def test_no_new_demand_costs_points_there(tmp_path):
    slips = {
        "link=${1%%#*}": "link=$1",
        'mkdir -p "$results/data" && : >': ": >>",
        "  echo 'usage: ./crawler URL DEPTH' >&2\n": "",
        "HTTP/1.0\\r": "HTTP/1.1\\r",
    }
    hand_in(
        tmp_path / "ann", model_files("crawler", *(each for pair in slips.items() for each in pair))
    )
    lab_command(tmp_path, "grade", "ann", "--lab", OLD / "lab", "--out", "out")
    assert scores(tmp_path / "out") == {"ann": 100}
    assert grades(tmp_path / "out")["ann"]["crawler-usage"] == "2"
    assert "Apache would keep the connection alive" in record(tmp_path / "out", "ann")["advice"][0]


def test_its_results_open_unchanged_and_take_new_overrides(tmp_path):
    out = shutil.copytree(OLD / "marks", tmp_path / "out")
    assert "Review" not in lab_command(tmp_path, "report", "--out", out).stdout
    assert list(grades(out)["student-01"].values())[:3] == ["75", "2", "1"]
    page = (out / "submissions/student-01/feedback.html").read_text()
    assert "no request for /julenuj.html" in page and "--item depth --code " in page
    assert record(out, "student-01") == record(OLD / "marks", "student-01")

    with open(out / "overrides.toml", "a") as file:
        file.write(
            '[[override]]\nsubmission = "student-01"\n'
            'item = "score"\npoints = 60\nreason = "late"\n'
        )
    assert "Review" not in lab_command(tmp_path, "report", "--out", out).stdout
    said = lab_command(
        tmp_path, "override", "student-01", "depth", "2", "--reason", "appeal", "--out", out
    ).stdout
    assert scores(out) == {"student-01": 60}
    assert 'the override of score ("late") fixes the score' in said
