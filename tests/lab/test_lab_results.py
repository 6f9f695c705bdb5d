"""What grading writes, and how a teacher changes it. One class is graded for all of these."""

import csv
import json
import os
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from lab_support import SOLUTIONS, grades, hand_in, model_files, record, scores, small_lab, zipped

from support.commands import ROOT, Lab, the_one_line, write_tree
from tcpcrawl.lab.items import ITEMS

HOSTILE = "<img src=x onerror=alert(1)>"
ODD = f"=1+1 {HOSTILE}_13"
HEADING = 'Identifier,"Full name",Status,Grade,"Maximum grade","Last modified (grade)"'
WORKSHEET = f"""\ufeff{HEADING}
"Participant 11",student-01,Submitted,,20.00,-
"Participant 12",student-02,Submitted,,20.00,-
"Participant 14",student-04,Submitted,,20.00,-
"Participant 15","another person",Submitted,,20.00,-
"Participant 19",student-09,"No submission",3.00,20.00,"Monday, 4 January 2027, 9:00 AM"
"""
SCORES = {"student-01_11": 100, "student-02_12": 75, ODD: 50, "student-04_14": 0, "group_15": 100}


def solution(name):
    return {file.name: file.read_text() for file in (SOLUTIONS / name).iterdir()}


def disguised(code):
    code = re.sub(r"(?<!Type: )\b(head|wave|known|text|value|one|dial|grab|snip)\b", r"my_\1", code)
    return re.sub(r"(?m)^ +|^# [A-Z].*", "", code)


CLASS = {
    "student-01_11": solution("in-parallel"),
    "student-02_12": model_files("crawler", "$2 < max_depth", "$2 <= max_depth"),
    ODD: solution("with-files") | {"crawler": f"cd $1; printf '{HOSTILE}\\033[2J\\377'"},
    "student-04_14": {"lab.zip": "not a zip"},
    "group_15": {name: disguised(code) for name, code in solution("in-parallel").items()},
}


@pytest.fixture(scope="module")
def graded_once(tmp_path_factory):
    home = tmp_path_factory.mktemp("class")
    files = {
        f"{name}_assignsubmission_file/{path}": code
        for name, each in CLASS.items()
        for path, code in each.items()
    }
    zipped(home / "all.zip", files)
    write_tree(home, {"sheet.csv": WORKSHEET})
    rubric = small_lab(home, "first-page", "depth", "words", "tags") / "teacher/rubric.toml"
    rubric.write_text(rubric.read_text().replace("tags = {", "tags = { hidden = true,"))
    with_shellcheck = {"PATH": f"{ROOT}/.venv-dev/bin:{os.environ['PATH']}"}
    arguments = ["all.zip", "--lab", "lab", "--out", "out", "--worksheet", "sheet.csv"]
    said = Lab(home).run("tcpcrawl", "lab", "grade", *arguments, env=with_shellcheck).stdout
    return home, said


@pytest.fixture
def marks(graded_once, tmp_path):
    shutil.copytree(graded_once[0], tmp_path, dirs_exist_ok=True)

    def run(*arguments, **options):
        return Lab(tmp_path).run("tcpcrawl", "lab", *arguments, "--out", "out", **options)

    return SimpleNamespace(home=tmp_path, out=tmp_path / "out", run=run, said=graded_once[1])


def worksheet_grades(marks):
    with open(marks.out / "moodle-worksheet.csv", encoding="utf-8-sig", newline="") as file:
        return [row["Grade"] for row in csv.DictReader(file)]


def test_grades_csv_has_a_score_and_a_column_for_each_item(marks):
    assert (marks.out / "grades.csv").read_text().splitlines()[:2] == [
        "submission,score,first-page,depth,words,tags",
        f"'{ODD},50,0,0,2,2",
    ]
    assert {name.lstrip("'"): score for name, score in scores(marks.out).items()} == SCORES


def test_what_cannot_be_run_or_matched_is_listed_for_review(marks):
    assert "Review student-04_14: it is not a folder, a zip" in marks.said
    assert f"Review {ODD}: it fails the basic job: first-page" in marks.said
    assert "Review group_15: the worksheet has no row with its number and name" in marks.said
    assert "Review student-02" not in marks.said


def test_the_worksheet_is_scaled_and_otherwise_as_it_was(marks):
    assert worksheet_grades(marks) == ["20", "15", "0", "", "3.00"]
    filled = (marks.out / "moodle-worksheet.csv").read_text(encoding="utf-8-sig")
    for before, after in zip(
        *(csv.reader(text.splitlines()) for text in (WORKSHEET[1:], filled)), strict=True
    ):
        assert before[:3] + before[4:] == after[:3] + after[4:]


def test_a_worksheet_may_have_been_through_a_spreadsheet(marks):
    text = WORKSHEET[1:].upper().replace(",", ";").replace("20.00", "20,00")
    (marks.home / "excel.csv").write_bytes(text.replace("\n", "\r\n\r\n").encode("utf-16"))
    marks.run("report", "--worksheet", "excel.csv")
    filled = (marks.out / "moodle-worksheet.csv").read_text()
    assert 'PARTICIPANT 12,STUDENT-02,SUBMITTED,15,"20,00",-' in filled


def test_moodle_can_tell_whose_each_feedback_file_is(marks):
    """Its importer splits a name at "_" into five: name, number, plugin type, plugin, file."""
    with zipfile.ZipFile(marks.out / "moodle-feedback.zip") as archive:
        pages = {tuple(name.split("_", 4)[1:]): archive.read(name) for name in archive.namelist()}
    assert pages == {
        (name[-2:], "assignsubmission", "file", "feedback.html"): (
            marks.out / "submissions" / name / "feedback.html"
        ).read_bytes()
        for name in CLASS
    }
    assert not any(b"a-secret-seed" in page for page in pages.values())


def test_gradescope_gets_scaled_points_and_hidden_items_stay_hidden(marks):
    results = json.loads((marks.out / "submissions/student-02_12/results.json").read_text())
    tests = results["tests"]
    assert results["score"] == sum(test["score"] for test in tests) == 75
    assert [(t["name"], t["max_score"], t["status"], t["visibility"]) for t in tests] == [
        ("first-page", 25, "passed", "visible"),
        ("depth", 25, "failed", "visible"),
        ("words", 25, "passed", "visible"),
        ("tags", 25, "passed", "after_published"),
    ]
    assert ITEMS["depth"].hint in tests[1]["output"] and results["test_output_format"] == "text"


def test_the_evidence_is_kept_and_shellcheck_only_advises(marks):
    kept = record(marks.out, "student-02_12")
    assert (kept["seed"], len(kept["sha256"])) == ("a-secret-seed", 64)
    assert kept["outcomes"]["first-page"]["runs"][0]["requests"][0] == "GET / HTTP/1.0 -> 200"
    odd = record(marks.out, ODD)
    assert odd["outcomes"]["first-page"]["runs"][0]["output"].endswith(f"{HOSTILE}%1B[2J\ufffd")
    assert any("crawler:1:1" in line and "SC2164" in line for line in odd["advice"])


def test_the_command_on_the_page_reproduces_the_loss(marks):
    outcome = record(marks.out, "student-02_12")["outcomes"]["depth"]
    mine = hand_in(marks.home / "mine", CLASS["student-02_12"] | {"stopwords.txt": "the"})
    for extra in ([], ["--no-sandbox"]):
        said = Lab(mine).run(*outcome["command"].split(), *extra, status=1).stdout
        assert outcome["expected"] in said and outcome["got"] in said


def test_the_same_seed_gives_the_same_outcomes_and_another_gives_other_names(marks):
    before = record(marks.out, "student-02_12")["outcomes"]["depth"]
    marks.run("grade", "all.zip", "--only", "student-02_12")
    assert record(marks.out, "student-02_12")["outcomes"]["depth"]["got"] == before["got"]
    said = marks.run("grade", "all.zip", "--only", "student-02_12", "--seed", "other").stdout
    assert record(marks.out, "student-02_12")["outcomes"]["depth"]["got"] != before["got"]
    assert "Review student-01_11: it was graded with another seed" in said


def test_overrides_survive_grading_one_submission_again(marks):
    marks.run("override", "student-02_12", "tags", "0.5", "--reason", 'a "late" day\\')
    marks.run("override", "student-04_14", "score", "60", "--reason", "marked by hand")
    others = record(marks.out, "student-01_11")
    said = marks.run("grade", hand_in(marks.home / "student-02_12", model_files())).stdout

    assert list(grades(marks.out)["student-02_12"].values()) == ["81.25", "2", "2", "2", "0.5"]
    assert worksheet_grades(marks)[:3] == ["20", "16.25", "12"]
    folder = marks.out / "submissions/student-02_12"
    assert "a &#34;late&#34; day\\" in (folder / "feedback.html").read_text()
    assert not json.loads((folder / "record-1.json").read_text())["outcomes"]["depth"]["passed"]
    assert record(marks.out, "student-01_11") == others and "Review student-04" not in said


def test_new_points_need_no_new_runs(marks):
    rubric = "\ufeff[Items]\r\n\r\nFirst_Page = { Points = 9 }\r\ndepth = { points = 1 }\r\n"
    write_tree(marks.home, {"lab/teacher/rubric.toml": rubric})
    marks.run("report", "--lab", "lab")
    assert grades(marks.out)["student-02_12"] == {"score": "90", "first-page": "9", "depth": "0"}


OVERRIDE = '[[override]]\nsubmission = "{}"\nitem = "{}"\npoints = {}\nreason = "{}"\n'


@pytest.mark.parametrize(
    ("file", "text", "cause"),
    [
        ("out/overrides.toml", OVERRIDE.format("student-2", "tags", 1, "x"), "'student-02_12'?"),
        ("out/overrides.toml", OVERRIDE.format("group_15", "tags", 3, "x"), "from 0 to 2, not 3"),
        ("out/overrides.toml", OVERRIDE.format("group_15", "tags", 1, " "), "reason is missing"),
        ("lab/teacher/rubric.toml", "[items]\ndepht = { points = 1 }", "did you mean 'depth'"),
        ("lab/teacher/rubric.toml", "[items]\ndepth = { points = nan }", "must be a number"),
        ("lab/teacher/rubric.toml", "[items]\ndepth = { points = 0 }", "no points"),
        ("lab/teacher/rubric.toml", "[items]\ndepth = 1,5", "line 2"),
        ("lab/teacher/rubric.toml", "[limits]\nseconds = 0", "from 1 to 600"),
        ("lab/teacher/rubric.toml", "format = 2", "has format 2"),
        ("lab/teacher/rubric.toml", "items = " + "[" * 5000, "nested too deeply"),
        ("sheet.csv", "ID,Bewertung,Bestwertung", "set to English"),
        ("sheet.csv", WORKSHEET.replace("20.00", "A to F"), "maximum grade of Participant 11"),
    ],
    ids=lambda value: value[:25],
)
def test_a_mistake_in_a_teachers_file_is_named_before_anything_is_graded(marks, file, text, cause):
    before = record(marks.out, "group_15"), grades(marks.out)
    write_tree(marks.home, {file: text})
    result = marks.run("grade", "all.zip", "--lab", "lab", "--worksheet", "sheet.csv", status=1)
    assert cause in the_one_line(result) and file in result.stderr
    assert (record(marks.out, "group_15"), grades(marks.out)) == before


def test_somebody_elses_grades_csv_is_not_overwritten(marks):
    shutil.rmtree(marks.out)
    write_tree(marks.out, {"grades.csv": "last year's"})
    assert "not ours" in the_one_line(marks.run("grade", "all.zip", status=1))


def test_results_of_format_1_still_open(one_lab):
    shutil.copytree(ROOT / "tests/lab/format-1", one_lab.home / "out")
    one_lab.run("tcpcrawl", "lab", "report", "--out", "out")
    assert grades(one_lab.home / "out") == {
        "student-01": {"score": "75", "first-page": "2", "depth": "1"}
    }


def test_the_pages_in_a_browser(marks, browser):
    with browser.new_page(viewport={"width": 400, "height": 700}) as tab:

        def rows(table):
            return [row.split() for row in tab.locator(f"#{table} tr").all_inner_texts()]

        tab.goto((marks.out / "class.html").as_uri())
        assert [row[-1] for row in rows("spread")] == list("2010100001")
        assert rows("failures")[0][:2] == ["first-page", "2"]
        assert [row[1:] for row in rows("similar")] == [
            ["student-02_12", "tcpcrawl's", "model", "answer"],
            ["group_15", "student-01_11"],
        ]
        assert tab.locator("#review a").all_inner_texts() == [ODD, "student-04_14"]
        assert tab.evaluate("document.documentElement.scrollWidth") == 400

        tab.click("#review a")
        tab.click("#first-page summary")
        assert tab.inner_text("h1") == ODD and HOSTILE in tab.inner_text("#first-page pre")
        assert tab.locator("img").count() == 0

        tab.go_back()
        tab.click("#all >> text=student-02_12")
        tab.wait_for_selector("#depth")
        depth = record(marks.out, "student-02_12")["outcomes"]["depth"]
        parts = ("blockquote", ".expected", ".got", ".hint", ".command")
        assert [tab.inner_text(f"section {part}") for part in parts] == [
            *(ITEMS["depth"].rule, depth["expected"], depth["got"]),
            *(ITEMS["depth"].hint, depth["command"]),
        ]
        assert tab.locator("section").count() == 1
        assert tab.evaluate("document.documentElement.scrollWidth") == 400
