"""What grading writes, and how a teacher changes it. One class is graded for all of these."""

import csv
import json
import re
import shutil
import zipfile
from types import SimpleNamespace

import pytest
from lab_support import (
    SOLUTIONS,
    grades,
    hand_in,
    model_files,
    record,
    rows_of,
    scores,
    small_lab,
    zipped,
)

from support.commands import Lab, the_one_line, wait_until, write_tree
from tcpcrawl.lab.teacher import new_lab

WORDING = new_lab().wording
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
    "student-02_12": model_files("crawler", "(($2 < max_depth))", "((max_depth < 1))"),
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
    arguments = ["all.zip", "--lab", "lab", "--out", "out", "--worksheet", "sheet.csv"]
    said = Lab(home).run("tcpcrawl", "lab", "grade", *arguments).stdout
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
        "submission,score,first-page,depth,words,tags,points,out-of,scaled,bonus,late,cap,override,"
        "group,review,reasons,comment",
        f"'{ODD},50,0,0,2,2,4,8,50,,,,,,it fails the basic job: first-page; "
        "moodle-worksheet.csv has no row with its number and name,,",
    ]
    assert {name.lstrip("'"): score for name, score in scores(marks.out).items()} == SCORES


def test_what_cannot_be_run_or_matched_is_listed_for_review(marks):
    assert "Review student-04_14: it is not a folder, a zip" in marks.said
    assert f"Review {ODD}: it fails the basic job: first-page" in marks.said
    assert "Review group_15: moodle-worksheet.csv has no row with its number and name" in marks.said
    assert "Review another person: the worksheet says Submitted" in marks.said
    assert "Review student-01" not in marks.said
    assert 'tick "Allow updating records' in marks.said
    assert "type it in for: student-04_14" in marks.said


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
    assert WORDING.hint("depth") in tests[1]["output"] and results["test_output_format"] == "text"


def test_the_evidence_is_kept_and_shellcheck_only_advises(marks):
    kept = record(marks.out, "student-02_12")
    assert (kept["seed"], len(kept["sha256"])) == ("a-secret-seed", 64)
    assert kept["outcomes"]["first-page"]["runs"][0]["requests"][0] == "GET / HTTP/1.0 -> 200"
    odd = record(marks.out, ODD)
    assert odd["outcomes"]["first-page"]["runs"][0]["output"].endswith(f"{HOSTILE}%1B[2J\ufffd")
    assert any("crawler:1:1" in line and "SC2164" in line for line in odd["advice"])


def test_the_same_seed_gives_the_same_outcomes_and_another_gives_other_names(marks):
    before = record(marks.out, "student-02_12")["outcomes"]["depth"]
    marks.run("grade", "all.zip", "--only", "student-02_12")
    assert record(marks.out, "student-02_12")["outcomes"]["depth"]["checks"] == before["checks"]
    said = marks.run("grade", "all.zip", "--only", "student-02_12", "--seed", "other").stdout
    assert record(marks.out, "student-02_12")["outcomes"]["depth"]["checks"] != before["checks"]
    assert "Review student-01_11: it was graded with another seed" in said


def test_overrides_survive_grading_one_submission_again(marks):
    marks.run("override", "student-02_12", "tags", "0.5", "--reason", 'a "late" day\\')
    marks.run("override", "student-04_14", "score", "60", "--reason", "marked by hand")
    others = record(marks.out, "student-01_11")
    said = marks.run("grade", hand_in(marks.home / "student-02_12", model_files())).stdout

    assert list(grades(marks.out)["student-02_12"].values())[:5] == ["81.25", "2", "2", "2", "0.5"]
    assert worksheet_grades(marks)[:3] == ["20", "16.25", "12"]
    folder = marks.out / "submissions/student-02_12"
    assert "a &#34;late&#34; day\\" in (folder / "feedback.html").read_text()
    assert not json.loads((folder / "record-1.json").read_text())["outcomes"]["depth"]["passed"]
    assert record(marks.out, "student-01_11") == others and "Review student-04" not in said


def test_new_points_need_no_new_runs(marks):
    rubric = "\ufeff[Items]\r\n\r\nFirst_Page = { Points = 9 }\r\ndepth = { points = 1 }\r\n"
    write_tree(marks.home, {"lab/teacher/rubric.toml": rubric})
    marks.run("report", "--lab", "lab")
    assert list(grades(marks.out)["student-02_12"].values())[:5] == ["90", "9", "0", "9", "10"]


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
        ("lab/teacher/rubric.toml", "format = 3", "has format 3"),
        ("lab/teacher/rubric.toml", "items = " + "[" * 5000, "nested too deeply"),
        ("out/by-hand.csv", "submission,bonus\nstudent-2,1", "line 2: there is no 'student-2'"),
        ("out/by-hand.csv", "submission;bonus\ngroup_15;five", "line 2: bonus must be a number"),
        ("out/by-hand.csv", "submission,bonus\ngroup_15,1,5", "more cells than the heading"),
        ("out/by-hand.csv", "submission\ngroup_15\ngroup_15", "a second row for group_15"),
        ("out/by-hand.csv", "submission,members\ngroup_15,x\nstudent-01_11,x", "x is in both"),
        ("out/by-hand.csv", "submission,comment\ngroup_15,καλά".encode("cp1253"), "CSV UTF-8"),
        ("out/by-hand.csv", b"PK\x03\x04", "is a workbook"),
        ("sheet.csv", "ID,Bewertung,Bestwertung", "set to English"),
        ("sheet.csv", WORKSHEET.replace("20.00", "A to F"), "maximum grade of Participant 11"),
    ],
    ids=lambda value: str(value)[:25],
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


def test_a_deduction_stays_through_an_appeal_and_new_files_and_is_then_listed(marks):
    marks.run("override", "student-02_12", "score", "65", "--reason", "two days late")
    marks.run("override", "student-02_12", "depth", "1", "--reason", "an appeal")
    row = grades(marks.out)["student-02_12"]
    assert (row["score"], row["scaled"], row["override"]) == ("77.5", "87.5", "-10")
    assert row["reasons"] == "depth from 0 to 1: an appeal; score from 87.5 to 77.5: two days late"

    marks.run("override", "student-04_14", "score", "60", "--reason", "marked by hand")
    resent = [
        hand_in(marks.home / name, model_files()) for name in ("student-02_12", "student-04_14")
    ]
    said = marks.run("grade", *resent).stdout
    assert [scores(marks.out)[path.name] for path in resent] == [77.5, 100]
    for what in ('score ("two days late")', 'depth ("an appeal")', 'score ("marked by hand")'):
        assert f"the override of {what} was made for other files" in said


def test_points_for_a_basic_job_get_the_items_behind_it_tried(marks):
    assert record(marks.out, ODD)["outcomes"]["depth"]["blocked_by"] == "first-page"
    (marks.home / "all.zip").unlink()
    said = marks.run("override", ODD, "first-page", "2", "--reason", "it works at home").stdout
    outcome = record(marks.out, ODD)["outcomes"]["depth"]
    assert not outcome["blocked_by"] and HOSTILE in outcome["runs"][0]["output"]
    assert "untried" not in said


def test_after_a_killed_run_the_report_says_who_is_missing(marks):
    for name in ("ann", "bob"):
        hand_in(marks.home / name, {"crawler": "sleep 50"})
    with Lab(marks.home).start("tcpcrawl", "lab", "grade", "ann", "bob", "--out", "out") as grader:
        wait_until((marks.out / "submissions/bob/pending").exists)
        grader.kill()
    said = marks.run("report").stdout
    assert "Review ann: grading stopped before its turn" in said and "Review bob" in said
    assert scores(marks.out)["ann"] is None and len(scores(marks.out)) == 7


WHOLE = """[items]
first-page = { points = 2 }
depth = { points = 2 }
words = { points = 2 }
tags = { points = 1, bonus = true }
[manual]
style = { points = 4, rule = "Be neat." }
[late]
due = 2027-03-01
points_per_day = 10
most = 25
"""
DATED = """\
Identifier,Full name,Email address,Status,Grade,Maximum grade,Last modified (submission),\
Feedback comments
Participant 11,student-01,a@example.org,Submitted,,20.000,"Monday, 1 March 2027, 11:59 PM",- good
Participant 12,student-02,b@example.org,Submitted,,20.000,"Wednesday, 3 March 2027, 12:05 AM",=)
Participant 14,student-04,d@example.org,Submitted,,20.000,"Friday, 12 March 2027, 9:00 AM",
Participant 16,"Φοιτητής, Έκτος",f@example.org,No submission,,20.000,-,
Participant 17,student-07,g@example.org,No submission,,20.000,-,
"""
BY_HAND = """Marks for lab 1;;;;;
Submission;Style (of 4);Bonus;Days late;Members;Comment

student-01_11;3,5;2;;"Έκτος Φοιτητής; g@example.org";"Πολύ καλά,
- και καθαρά"
student-02_12;4;;;;
"""


def test_the_whole_mark_adds_up_and_survives_grading_again(marks):
    write_tree(marks.home, {"lab/teacher/rubric.toml": WHOLE, "dated.csv": DATED})
    said = marks.run("report", "--lab", "lab", "--worksheet", "dated.csv").stdout
    assert "Review 5 submissions with no mark yet for style" in said
    assert worksheet_grades(marks) == [""] * 5
    assert "style (of 4)" in rows_of(marks.out / "by-hand.csv")[0]

    (marks.out / "by-hand.csv").write_bytes(BY_HAND.replace("\n", "\r\n").encode("utf-8-sig"))
    for command in (["report"], ["grade", "all.zip", "--only", "student-01_11"]):
        marks.run(*command)
        table = grades(marks.out)
        columns = ("points", "out-of", "scaled", "bonus", "late", "score", "group")
        assert {
            name: [table[name][each] for each in columns]
            for name in table
            if "stud" in name or table[name]["group"]
        } == {
            "student-01_11": ["10.5", "10", "105", "2", "", "107", ""],
            "Έκτος Φοιτητής": ["10.5", "10", "105", "2", "", "107", "student-01_11"],
            "g@example.org": ["10.5", "10", "105", "2", "", "107", "student-01_11"],
            "student-02_12": ["9", "10", "90", "", "-20", "70", ""],
            "student-04_14": ["0", "10", "0", "", "0", "0", ""],
        }
        assert worksheet_grades(marks) == ["20", "14", "", "20", "20"]
    assert [row["Feedback comments"] for row in rows_of(marks.out / "moodle-worksheet.csv")][
        :2
    ] == ["- good", "=)"]
    assert (marks.out / "grades.csv").read_bytes().startswith(b"\xef\xbb\xbf")
    assert (
        "Πολύ καλά,\n- και καθαρά"
        in (marks.out / "submissions/student-01_11/feedback.html").read_text()
    )
    with zipfile.ZipFile(marks.out / "moodle-feedback.zip") as archive:
        assert {"16", "17"} < {name.split("_")[1] for name in archive.namelist()}


@pytest.mark.parametrize(
    ("folders", "rows", "filled"),
    [
        (["Participant_11"], ["11,student-01,", "12,student-02,"], ["20", ""]),
        (
            ["Team 1_12"],
            ["11,student-01,Team 1", "12,student-02,Team 2", "13,student-03,Team 1"],
            ["20", "", "20"],
        ),
    ],
    ids=["anonymous marking", "a group assignment"],
)
def test_moodles_other_kinds_of_assignment(one_lab, folders, rows, filled):
    files = {f"{name}_assignsubmission_file/crawler": model_files()["crawler"] for name in folders}
    lines = [
        "Identifier,Full name,Group,Grade,Maximum grade",
        *(f"Participant {row},,20" for row in rows),
    ]
    write_tree(one_lab.home, {"sheet.csv": "\n".join(lines)})
    arguments = [
        "--lab",
        small_lab(one_lab.home, "first-page"),
        "--out",
        "out",
        "--worksheet",
        "sheet.csv",
    ]
    one_lab.run("tcpcrawl", "lab", "grade", zipped(one_lab.home / "all.zip", files), *arguments)
    assert [row["Grade"] for row in rows_of(one_lab.home / "out/moodle-worksheet.csv")] == filled


CANVAS = """Student,ID,SIS Login ID,Section,Quiz (7),Lab 1 (8),Current Score
,,,,,Manual Posting,
"    Points Possible",,,,5.00,20.00,(read only)
"01, Student",101,s01,A,4.00,,80
"02, Student",102,s02,A,,3.00,
"03, Student",103,s03,A,,EX,
"04, Student",104,s04,A,,,
"""


def test_canvass_gradebook_is_filled_in_and_its_late_work_is_listed(one_lab):
    """The file is laid out as in Canvas's lib/gradebook_exporter.rb."""
    names = ("01student_101_1", "02student_LATE_102_2", "03student_103_3")
    zipped(
        one_lab.home / "all.zip", {f"{name}_crawler": model_files()["crawler"] for name in names}
    )
    write_tree(one_lab.home, {"book.csv": CANVAS})
    lab = small_lab(
        one_lab.home, "first-page", more="[late]\ndue = 2027-03-01\npoints_per_day = 10"
    )
    grade = (
        "tcpcrawl",
        "lab",
        "grade",
        "all.zip",
        "--lab",
        lab,
        "--out",
        "out",
        "--gradebook",
        "book.csv",
    )
    assert "--assignment: Quiz (7), Lab 1 (8)" in the_one_line(one_lab.run(*grade, status=1))
    assert "Canvas marks it late" in one_lab.run(*grade, "--assignment", "lab 1").stdout

    write_tree(
        one_lab.home, {"out/by-hand.csv": "submission,days late,members\n02student_102,1,s04"}
    )
    assert (
        "Canvas marks it late"
        not in one_lab.run("tcpcrawl", "lab", "report", "--out", "out").stdout
    )
    expected = (
        CANVAS.replace("4.00,,", "4.00,20,").replace("3.00", "18").replace("s04,A,,", "s04,A,,18")
    )
    filled = (one_lab.home / "out/canvas-gradebook.csv").read_text(encoding="utf-8-sig")
    assert list(csv.reader(filled.splitlines())) == list(csv.reader(expected.splitlines()))


def test_similar_code_is_found_in_any_file_and_not_through_the_model_answer(one_lab):
    model, own = model_files(), solution("with-files")["crawler"]
    submissions = {
        "ann": model,
        "bob": {"crawler": "source lib/all.inc", "lib/all.inc": disguised(model["crawler"])},
        "cy": {"crawler": own},
        "di": {"crawler": ". ./steps", "steps": own.replace("WORK", "TEMP")},
        "ed": {"crawler": "exit", "notes/crawler-old.txt": own},
        "flo": solution("in-parallel"),
    }
    folders = [hand_in(one_lab.home / name, files) for name, files in submissions.items()]
    lab = small_lab(one_lab.home, "functions")
    said = one_lab.run("tcpcrawl", "lab", "grade", *folders, "--lab", lab, "--out", "out").stdout
    groups = re.findall(r"Similar code: \d+ close to (.*): (.*)", said)
    assert [(what, sorted(who.split(", "))) for what, who in groups] == [
        ("tcpcrawl's model answer", ["ann", "bob"]),
        ("one another", ["cy", "di", "ed"]),
    ]


def test_the_pages_in_a_browser(marks, browser):
    write_tree(marks.home, {"lab/teacher/rubric.toml": WHOLE.replace("= 4", "= 120")})
    marks.run("report", "--lab", "lab")
    marks.run("override", "student-02_12", "tags", "0.5", "--reason", HOSTILE)
    table = grades(marks.out)
    with browser.new_page(viewport={"width": 400, "height": 700}) as tab:

        def rows(place):
            return [row.split("\t") for row in tab.locator(f"{place} tr").all_inner_texts()]

        def fits():
            return tab.evaluate("document.documentElement.scrollWidth") == 400

        tab.goto((marks.out / "class.html").as_uri())
        assert {row[0]: row[1] for row in rows("#all")[1:]} == {
            name.lstrip("'"): row["score"] for name, row in table.items()
        }
        for label, count, _ in rows("#failures"):
            item, full = label.split()[0], {"tags": 1}.get(label.split()[0], 2)
            assert int(count) == sum(float(row[item]) < full for row in table.values())
        assert rows("#overrides")[1] == ["student-02_12", "tags", "1", "0.5", HOSTILE]
        assert tab.locator("#similar th").all_inner_texts() == [
            "1 close to tcpcrawl's model answer",
            "2 close to one another",
        ]
        assert fits() and tab.locator("img").count() == 0

        tab.click("#similar >> text=group_15")
        left, right = tab.locator(".passage >> nth=0").locator(".code").all_inner_texts()
        assert left.split("my_")[0].split()[:2] == right.split()[:2] and left != right

        tab.go_back()
        tab.click(f"#review >> text={ODD}")
        tab.click(".loss summary")
        assert tab.inner_text("h1") == ODD and HOSTILE in tab.inner_text("#source")
        assert tab.locator("#source .k, #source .nb").count() > 5  # It is highlighted.
        assert fits() and tab.locator("img").count() == 0

        tab.goto((marks.out / "submissions/student-02_12/feedback.html").as_uri())
        steps = rows("#sum")
        assert steps[0][0].startswith("The items: 4.5 of 126 points")
        assert steps[-1][1] == table["student-02_12"]["score"] == str(round(450 / 126, 2))
        assert sum(float(row[-1].split()[0]) for row in rows("#items")) == 4.5
        assert fits()
