"""Work as students write it: one slip costs once, its cause is named, and `lab check` agrees."""

import os

import pytest
from lab_support import (
    MODEL,
    SOLUTIONS,
    STUDENTS,
    causes,
    grades,
    hand_in,
    lab_command,
    line_of,
    lost,
    model_files,
    record,
    small_lab,
    verdicts,
)

from support.commands import ROOT, the_one_line, write_tree

pytestmark = pytest.mark.timeout(900)

SITE = ROOT / "pysrc/tcpcrawl/lab/starter/site"
# For each: some items that it must pass though a slip stands in their way, and its causes' lines.
CLASS = {
    "settings-on-top": (
        "first-page depth breadth-first saved-tree broken-list words stop-words",
        {"head-length": "tail -n +11", "substring": 'grep -q "$page"', "greedy": "<!--.*-->"},
    ),
    "queue-in-a-file": (
        "saved-tree real-site second-run comments",
        {
            "headers-left-in": "cat <&4",
            "exact-type": '"$type" = text/html',
            "trap-goes-on": "trap cleanup",
            "missing-command": "xmlgrep",
        },
    ),
    "asks-questions": (
        "depth fetch-once saved-tree no-headers",
        {"bad-request": "GET /$page", "recursion": "crawl $link", "greedy": "sed -n"},
    ),
    "keeps-waiting": (
        "scope fetch-once a-links relative-links absolute-links real-site functions",
        {"subshell": "| while read", "keep-alive": "HTTP/1.1"},
    ),
    "one-long-script": ("saved-tree broken-list signals counts", {"greedy": "s/<.*>//g"}),
}


def files_of(name):
    return {file.name: file.read_text() for file in (STUDENTS / name).iterdir()}


@pytest.mark.parametrize("name", CLASS)
def test_what_works_earns_its_points_and_each_cause_is_found_on_its_line(tmp_path, name):
    lab_command(tmp_path, "grade", STUDENTS / name, "--out", "out")
    out, (working, slips), files = tmp_path / "out", CLASS[name], files_of(name)
    assert lost(out, name).isdisjoint(working.split())
    found = {
        cause: files[file].split("\n")[line - 1] for cause, file, line in causes(out, name) if file
    }
    assert {cause: text for cause, text in slips.items() if text not in found.get(cause, "")} == {}
    assert ("follows no link" in grades(out)[name]["review"]) == (name == "one-long-script")


def test_an_item_that_partly_works_earns_part_of_its_points(tmp_path):
    hand_in(tmp_path / "ann", model_files("crawler", ' | "$site"/*)', ")"))
    lab_command(
        tmp_path, "grade", "ann", "--lab", small_lab(tmp_path, "absolute-links"), "--out", "out"
    )
    # Two of the three forms, and a fifth of the points needs all three.
    assert grades(tmp_path / "out")["ann"]["absolute-links"] == "1.07"


def test_check_leads_with_the_cause_and_folds_what_follows_from_it(tmp_path):
    cut = """sed '1,/^$/d' <&5 >"$scratch/body"; status=200 type=text/html; exec 5>&-; return"""
    files = model_files("crawler", "  read -r -t 30 _ status", f"  {cut}\n  read -r _ status")
    small_lab(tmp_path, "first-page", "depth", "no-headers", "a-links", "words")
    lab_command(tmp_path, "init", "lab")
    said = lab_command(hand_in(tmp_path / "lab/student", files), "check", status=1).stdout
    assert said.startswith(r"CAUSE The saved files are empty, because the blank line after the")
    assert f"crawler:{line_of(files, 'crawler', cut)}: sed" in said.splitlines()[1]
    assert "#cutting-off-the-head" in said and said.count("expected ") == 1
    assert {n for n, word in verdicts(said).items() if word != "ok"} == {"first-page", "no-headers"}


@pytest.mark.parametrize(
    "folder", [SOLUTIONS / "with-files", STUDENTS / "settings-on-top"], ids=lambda p: p.name
)
def test_with_no_sandbox_check_gives_the_same_verdicts_for_a_script_that_knows_only_port_80(
    tmp_path, folder
):
    items = ("first-page", "scope", "absolute-links", "broken-list", "fresh-account", "signals")
    small_lab(tmp_path, *items, "no-litter", "analyzer-litter", "outgoing-links", "second-run")
    lab_command(tmp_path, "init", "lab")
    write_tree(tmp_path, {"bin/bwrap": "#!/bin/sh\nexit 1\n", "temp/.keep": ""})
    (tmp_path / "bin/bwrap").chmod(0o755)
    laptop = {"PATH": f"{tmp_path}/bin:{os.environ['PATH']}", "TMPDIR": f"{tmp_path}/temp"}
    options = {"cwd": tmp_path / "lab/student", "status": int(folder.parent == STUDENTS)}
    boxed = lab_command(tmp_path, "check", folder, **options).stdout
    unboxed = lab_command(tmp_path, "check", folder, env=laptop, **options).stdout
    assert unboxed.startswith("With no sandbox") and len(verdicts(boxed)) == 10
    assert verdicts(unboxed) == verdicts(boxed)
    assert os.listdir(tmp_path / "temp") == [".keep"]


def test_with_no_sandbox_it_says_what_it_cannot_judge(tmp_path):
    hidden = model_files("crawler", "$(mktemp -d)", "$(top=/tmp; mktemp -d -p $top)")
    said = lab_command(
        tmp_path,
        "check",
        hand_in(tmp_path / "a", hidden),
        "--item",
        "no-litter",
        "--no-sandbox",
        status=1,
    )
    assert verdicts(said.stdout) == {"no-litter": "?"}
    odd = model_files("crawler", 'exec 5<>"/dev/tcp', 'both="<>"; eval exec "5$both" "/dev/tcp')
    arguments = (
        "check",
        hand_in(
            tmp_path / "b", odd | {"crawler": odd["crawler"].replace("$host/$port", "127.0.0.1/x")}
        ),
    )
    said = lab_command(tmp_path, *arguments, "--item", "depth", "--no-sandbox", status=1)
    assert verdicts(said.stdout) == {"depth": "?"} and "opened with <>" in said.stdout


def test_with_no_sandbox_the_students_own_results_are_left_alone(tmp_path):
    write_tree(tmp_path, {"mine/brokenurls.txt": "mine"})
    files = model_files("crawler", "/tmp/${USER:-$(id -un)}", f"/tmp/..{tmp_path}/mine")
    lab_command(
        tmp_path,
        "check",
        hand_in(tmp_path / "a", files),
        "--item",
        "broken-list",
        "--no-sandbox",
        status=1,
    )
    assert os.listdir(tmp_path / "mine") == ["brokenurls.txt"]
    assert (tmp_path / "mine/brokenurls.txt").read_text() == "mine"


@pytest.mark.parametrize(
    ("program", "old", "new", "expected", "place"),
    [
        ("crawler", r"\6\7", r"\6", "/visit.html before", "index.html:13"),
        (
            "crawler",
            "link=${2%/*}/$link",
            "link=/$link",
            "/birds/waders/curlew.html",
            "birds/index.html:5",
        ),
        (
            "crawler",
            "$2 < max_depth",
            "$2 <= max_depth",
            "no request for /birds/waders/dunlin.htm",
            "birds/waders/curlew.html:5",
        ),
        ("crawler", "cat <&5", "sed 's/^ *//' <&5", "line 4 of the copy of /", "index.html:4"),
        ("analyzer", r"s/<!--[^\n]*\n/ /g", "", "text 0 times", "index.html:12"),
        ("analyzer", "pdf|", "", "no mention of leaflet.pdf", "visit.html:5"),
    ],
    ids=lambda value: value[:12],
)
def test_on_a_site_check_shows_the_first_slip_and_the_line_behind_it(
    tmp_path, program, old, new, expected, place
):
    mine = hand_in(tmp_path / "mine", model_files(program, old, new))
    result = lab_command(tmp_path, "check", mine, "--site", SITE, status=1)
    assert expected in result.stdout and f"because   {SITE}/{place}\n" in result.stdout
    assert "1 of the 3 jobs" in the_one_line(result)


@pytest.mark.parametrize("answer", [MODEL, *SOLUTIONS.iterdir()], ids=lambda path: path.name)
def test_on_a_site_every_right_answer_passes(tmp_path, answer):
    for site in (SITE, ROOT / "examples/site"):
        assert lab_command(tmp_path, "check", answer, "--site", site).stdout.count("ok  ") == 3


def test_try_it_runs_the_very_case_whatever_the_students_folder_holds(tmp_path):
    """Only the teacher's stop list has a word of over ten letters, and only their disk is small."""
    files = model_files("analyzer", '-f "$stopwords"', '-f <(cut -c-10 "$stopwords")')
    files["crawler"] = files["crawler"].replace(
        "\ncrawl\n", "\nhead -c 3M /dev/zero >~/large\ncrawl\n"
    )
    lab = small_lab(tmp_path, "stop-words", "first-page", disk_mb=2)
    rubric = (lab / "teacher/rubric.toml").read_text().replace("= { ", "= { hidden = true, ")
    write_tree(lab / "teacher", {"stopwords.txt": "nevertheless", "rubric.toml": rubric})
    mine = hand_in(tmp_path / "ann", files | {"stopwords.txt": "the"})
    lab_command(tmp_path, "grade", mine, "--lab", lab, "--out", "out")
    for item, outcome in record(tmp_path / "out", "ann")["outcomes"].items():
        lab_command(mine, "check", "--item", item)
        said = lab_command(mine, *outcome["command"].split()[2:], status=1).stdout
        failed = [each for each in outcome["checks"] if not each["passed"]]
        assert failed[-1]["expected"] in said and failed[-1]["got"] in said
    other = outcome["command"].replace(f"--item {item}", "--item comments").split()[2:]
    assert f"is for the item {item}" in lab_command(mine, *other, status=2).stderr


def test_the_counts_that_are_expected_are_all_those_of_the_page(tmp_path):
    hand_in(tmp_path / "ann", model_files("analyzer", "-k1,1nr", "-k1,1n"))
    lab_command(tmp_path, "grade", "ann", "--lab", small_lab(tmp_path, "counts"), "--out", "out")
    checks = record(tmp_path / "out", "ann")["outcomes"]["counts"]["checks"]
    (order,) = (check for check in checks if not check["passed"])
    expected = order["expected"].removesuffix(" (ties in any order)")
    assert sorted(expected.split(", ")) == sorted(order["got"].split(", "))
