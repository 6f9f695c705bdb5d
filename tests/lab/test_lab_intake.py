"""Submissions as students really pack them."""

import io
import os
import tarfile
import zipfile

import pytest
from lab_support import hand_in, model_files, record, scores, small_lab, zipped

from support.commands import the_one_line
from tcpcrawl.lab import shellcode
from tcpcrawl.lab.sources import Source, find_sources
from tcpcrawl.lab.submission import load

CLEAN = model_files()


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
        found = {source.name: load(source).files for source in find_sources([path], [])}
        assert found == {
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
    assert problem in load(Source("mine", tmp_path / "mine.zip")).problem


def test_a_link_or_a_pipe_in_a_folder_is_left_out(tmp_path):
    mine = hand_in(tmp_path / "mine", {"crawler": "", "../seed": "secret"})
    (mine / "seed").symlink_to(tmp_path / "seed")
    (mine / "all").symlink_to(tmp_path)
    os.mkfifo(mine / "pipe")
    assert load(Source("mine", mine)).files == {"crawler": b""}


def test_own_work_is_preferred_to_an_untouched_starter(one_lab):
    one_lab.run("tcpcrawl", "lab", "init", "lab")
    student = hand_in(one_lab.home / "lab/student", {"mine/crawler.sh": CLEAN["crawler"]})
    assert load(Source("", student)).programs["crawler"].path == "mine/crawler.sh"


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
