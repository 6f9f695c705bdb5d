"""Submissions as students really pack them."""

import io
import os
import subprocess
import tarfile
import zipfile

import pytest
from lab_support import (
    OUR_NAMES,
    hand_in,
    lab_command,
    model_files,
    record,
    scores,
    small_lab,
    zipped,
)

from support.commands import the_one_line, write_tree
from tcpcrawl.lab import shellcode, submission
from tcpcrawl.lab.intake import find_hand_ins
from tcpcrawl.lab.submission import HandIn

CLEAN = model_files()


def load(path):
    return submission.load(HandIn("mine", path), OUR_NAMES)


def found_in(*paths):
    """The files of each submission, and the remarks."""
    hand_ins, remarks = find_hand_ins(paths, [], OUR_NAMES)
    return {each.name: submission.load(each, OUR_NAMES).files for each in hand_ins}, remarks


def packed_and_unpacked(folder, files):
    write_tree(folder / "class", files)
    return [folder / "class", zipped(folder / "class.zip", files)]


def changed(name=str, content=str):
    return {name(path): content(text) for path, text in CLEAN.items()}


def as_zip(files):
    return zipped(io.BytesIO(), files).getvalue()


def as_tar(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, text in files.items():
            member = tarfile.TarInfo(name)
            member.size = len(text.encode())
            archive.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


LAPSES = {
    "wrapped": (changed(name="my lab/v2/{}".format), "in the folder my lab/v2"),
    "suffixed": (changed(name=lambda name: f"{name.title()}.sh"), "Crawler.sh was taken for"),
    "unrunnable": (CLEAN, "crawler was not executable"),
    "windows": (changed(content=lambda text: "\ufeff" + text.replace("\n", "\r\n")), "CRLF"),
    "backslashes": (changed(name="lab\\{}".format), "in the folder lab"),
    "mac": (CLEAN | {"__MACOSX/._crawler": "\0", "__MACOSX/crawler": "\0"}, "__MACOSX"),
    "bare": (changed(content=lambda text: text.partition("\n")[2]), "was run with bash"),
    "sh": (changed(content=lambda text: f"#!/bin/sh\n{text}"), "was run with bash"),
    "renamed": (changed(name="my_{} (2).sh".format), "my_crawler (2).sh was taken for"),
    "nested": ({"report.pdf": "", "lab.tar.gz": as_tar(changed("./{}".format))}, "not executable"),
    "escaping": (CLEAN | {"../escaped": "", "/escaped": ""}, "would lie outside the folder"),
}


def test_lapses_of_packing_are_forgiven_and_noted(one_lab):
    zips = [zipped(one_lab.home / f"{name}.zip", files) for name, (files, _) in LAPSES.items()]
    hand_in(one_lab.home / "tidy", CLEAN)
    lab, out = small_lab(one_lab.home, "first-page", "stop-words"), one_lab.home / "out"
    one_lab.run("tcpcrawl", "lab", "grade", *zips, "tidy", "--lab", lab, "--out", out)
    assert scores(out) == dict.fromkeys([*LAPSES, "tidy"], 100)
    for name, (_, note) in LAPSES.items():
        assert note in "\n".join(record(out, name)["forgiven"])
    assert record(out, "tidy")["forgiven"] == []
    assert record(out, "tidy")["sha256"] == record(out, "unrunnable")["sha256"]
    assert record(out, "tidy")["sha256"] != record(out, "bare")["sha256"]
    assert list(one_lab.home.parent.rglob("escaped")) == []


@pytest.mark.parametrize(
    "prefix",
    [
        "{}_assignsubmission_file/",  # Moodle 4.1 and later.
        "{}_assignsubmission_file_/",
        "{}_assignsubmission_file_",  # Not in folders.
        "course/{}_assignsubmission_file/",  # Unpacked and packed again.
    ],
)
def test_moodles_zip_holds_a_class(tmp_path, prefix):
    first, second = prefix.format("φοιτητής 01_11"), prefix.format("student-02_2")
    files = {first + "lab.zip": as_zip(CLEAN), second + "crawler": "two", "__MACOSX/x": ""}
    zipfile.ZipFile(zipped(tmp_path / "all.zip", files)).extractall(tmp_path / "all")
    folder = tmp_path / "all" / ("course" if prefix.startswith("course") else "")
    for path in (tmp_path / "all.zip", folder):
        assert found_in(path)[0] == {
            "φοιτητής 01_11": changed(content=str.encode),
            "student-02_2": {"crawler": b"two"},
        }


@pytest.mark.parametrize(
    ("content", "problem"),
    [
        (b"Rar!", "not a folder, a zip or a tar.gz"),
        (as_zip(CLEAN)[:-30], "cut short"),
        (as_zip(CLEAN)[:60] + bytes(40) + as_zip(CLEAN)[100:], "damaged"),
        (as_zip({"crawler": "", "zeros": bytes(21_000_000)}), "more than 20 MB"),
        (as_zip({"in.tgz": as_tar({"blanks": " " * 21_000_000})}), "more than 20 MB"),
        (as_zip(dict.fromkeys(map(str, range(2001)), "")), "2000 files"),
        (as_zip({"a/" * 30 + "crawler": ""}), "over 20 folders"),
        (as_zip({"crawler": "", "crawler/x": ""}), "both a file and a folder"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_taken_in_says_why(tmp_path, content, problem):
    (tmp_path / "mine.zip").write_bytes(content)
    assert problem in load(tmp_path / "mine.zip").problem


def test_a_link_or_a_pipe_in_a_folder_is_left_out(tmp_path):
    mine = hand_in(tmp_path / "mine", {"crawler": "", "../seed": "secret"})
    (mine / "seed").symlink_to(tmp_path / "seed")
    (mine / "all").symlink_to(tmp_path)
    os.mkfifo(mine / "pipe")
    assert load(mine).files == {"crawler": b""}


def test_own_work_is_preferred_to_an_untouched_starter(one_lab):
    one_lab.run("tcpcrawl", "lab", "init", "lab")
    student = hand_in(one_lab.home / "lab/student", {"mine/crawler.sh": CLEAN["crawler"]})
    assert load(student).programs["crawler"].path == "mine/crawler.sh"


def test_a_folder_of_students_gives_one_submission_each(tmp_path):
    files = {
        "ann/crawler": "1",
        "bo b/lab/crawler.sh": "2",
        "cy.zip": as_zip({"crawler": "3"}),
        "di/report.pdf": "4",
        "ed.rar": "5",
        "notes.txt": "",
    }
    for path in packed_and_unpacked(tmp_path, {f"2027/{name}": files[name] for name in files}):
        found, remarks = found_in(path)
        assert {name: b"".join(each.values()) for name, each in found.items() if name != "ed"} == {
            "ann": b"1", "bo b": b"2", "cy": b"3", "di": b"4",
        }  # fmt: skip
        assert "ed" in found
        assert "for a class of 5 submissions" in remarks[0] and "notes.txt" in remarks[1]


@pytest.mark.parametrize(
    ("paths", "names"),
    [
        ("ann/crawler bob/crawler", "ann bob"),
        ("student-01/crawler student-02/notes.pdf", "student-01 student-02"),
        ("a/s1/crawler a/s2/crawler b/s3/crawler b/s4/crawler", "s1 s2 s3 s4"),
        ("crawler ann/crawler bob/crawler cy/crawler", "ann bob cy"),
        ("draft/crawler final/crawler", "class"),
        ("v1/crawler v2/crawler v3/crawler", "class"),
        ("part1/crawler part2/analyzer", "class"),
        ("spider/crawler text/analyzer docs/report.pdf", "class"),
        ("crawler analyzer mine/crawler yours/crawler", "class"),
    ],
)
def test_a_class_is_told_from_one_students_folders(tmp_path, paths, names):
    for path in packed_and_unpacked(tmp_path, {path: path for path in paths.split()}):
        assert sorted(found_in(path)[0]) == names.split()


def test_a_github_classroom_clone_gives_each_repository_and_its_last_commit(tmp_path):
    clones = tmp_path / "lab1-submissions"
    for login, files in {"ann": CLEAN, "old": {"README.md": "Nothing yet."}}.items():
        hand_in(clones / f"lab1-{login}", files)
        script = "git init -q && git add . && git -c user.name=a -c user.email=a@b commit -qm work"
        env = os.environ | {"GIT_COMMITTER_DATE": "2027-03-02T01:00:00+02:00"}
        subprocess.run(script, shell=True, cwd=clones / f"lab1-{login}", env=env, check=True)
    hand_ins = find_hand_ins([clones], [], OUR_NAMES).hand_ins
    assert {each.name: each.handed_in for each in hand_ins} == dict.fromkeys(
        ["lab1-ann", "lab1-old"], "2027-03-01T23:00:00+00:00"
    )


def test_canvass_download_holds_a_class(tmp_path):
    """The names are those of add_submission in Canvas's lib/content_zipper.rb."""
    files = {
        "student01_101_9001_crawler": "source common.sh",
        "student01_101_9002_common-1.sh": "sent twice",
        "φοιτητής02_LATE_102_9003_lab_1_2_final.zip": as_zip({"crawler": "2"}),
        "student03_103_text.html": "Sorry.",
        "LATE_anon_aB3x9_9004_crawler-2.sh": "4",
    }
    folder, packed = packed_and_unpacked(tmp_path, files)
    write_tree(tmp_path, {"downloads/submissions.zip": packed.read_bytes()})
    for paths in ([folder], [packed], folder.iterdir(), [tmp_path / "downloads"]):
        assert found_in(*paths)[0] == {
            "student01_101": {"crawler": b"source common.sh", "common.sh": b"sent twice"},
            "φοιτητής02_102": {"crawler": b"2"},
            "student03_103": {"text.html": b"Sorry."},
            "anon_aB3x9": {"crawler.sh": b"4"},
        }
    late = [each.name for each in find_hand_ins([packed], [], OUR_NAMES).hand_ins if each.is_late]
    assert sorted(late) == ["anon_aB3x9", "φοιτητής02_102"]


def test_of_two_versions_the_final_one_is_graded_and_both_are_named(tmp_path):
    files = {"draft/crawler": "exit", "a-copy/crawler": CLEAN["crawler"]} | changed(
        "final/{}".format
    )
    hand_in(tmp_path / "ann", files)
    hand_in(tmp_path / "bob", CLEAN)
    lab = small_lab(tmp_path, "first-page")
    said = lab_command(tmp_path, "grade", "ann", "bob", "--lab", lab, "--out", "out").stdout
    assert scores(tmp_path / "out") == {"ann": 100, "bob": 100}
    assert "Review ann: final/crawler was graded, and not draft/crawler\n" in said


def test_two_submissions_of_one_name_are_refused(one_lab):
    twins = [hand_in(one_lab.home / "lab", CLEAN), zipped(one_lab.home / "LAB.zip", CLEAN)]
    result = one_lab.run("tcpcrawl", "lab", "grade", *twins, "--out", "out", status=1)
    assert "would share a name" in the_one_line(result)


@pytest.mark.parametrize(
    ("code", "used"),
    [
        ("a() { :; }\nfunction b {\n:\n}\nc ()\n(\n:\n)\na; x=$(b); trap c EXIT", ["a", "b", "c"]),
        ("my::get-page() { :; }; my::get-page", ["my::get-page"]),
        ("idle() { :; } # idle is never called", []),
        ("# old() { :; }\nold; list=()\nfor x in $list; do :; done", []),
    ],
)
def test_functions_count_if_they_are_defined_and_called(code, used):
    assert shellcode.functions_used(code) == used
