"""Submissions to grade, and what grading wrote."""

import csv
import json
import re
import zipfile

from support.commands import ROOT, Lab, write_tree
from tcpcrawl.lab.teacher import new_lab

MODEL = ROOT / "examples/model-answer"
SOLUTIONS = ROOT / "tests/lab/solutions"
STUDENTS = ROOT / "tests/lab/students"
NEXT_YEAR = ROOT / "examples/next-year"
OUR_NAMES = new_lab().rubric.names


def model_files(program=None, *changes):
    """The model answer. `changes` are pairs of a text in `program` and what takes its place."""
    files = {name: (MODEL / name).read_text() for name in ("crawler", "analyzer")}
    for old, new in zip(changes[::2], changes[1::2], strict=True):
        assert old in files[program], old
        files[program] = files[program].replace(old, new)
    return files


def hand_in(folder, files):
    folder.mkdir(parents=True, exist_ok=True)
    write_tree(folder, files)
    for name in files:
        (folder / name).chmod(0o755)
    return folder


def zipped(path, files):
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return path


def small_lab(home, *items, more="", **limits):
    """A lab with few items, since grading all of them takes seconds."""
    lines = ["[limits]", *(f"{name} = {value}" for name, value in limits.items()), "[items]"]
    lines += [f"{name} = {{ points = 2 }}" for name in items or ("first-page", "words")]
    files = {
        "rubric.toml": "\n".join([*lines, more]),
        "seed": "a-secret-seed",
        "stopwords.txt": "the\n",
    }
    write_tree(home / "lab/teacher", files)
    return home / "lab"


def grades(out):
    return {row.pop("submission"): row for row in rows_of(out / "grades.csv")}


def scores(out):
    """None where it is held back."""
    return {
        name: float(row["score"]) if row["score"] else None for name, row in grades(out).items()
    }


def lost(out, name):
    return {item for item, each in record(out, name)["outcomes"].items() if not each["passed"]}


def record(out, name):
    return json.loads((out / "submissions" / name / "record.json").read_text())


def causes(out, name):
    """The name of each cause, with the file and the line."""
    outcomes = record(out, name)["outcomes"].values()
    found = [check["cause"] for each in outcomes for check in each["checks"] if check["cause"]]
    return {(each["name"], each["file"], each["line"]) for each in found}


def line_of(files, path, text):
    return files[path][: files[path].index(text)].count("\n") + 1


def lab_command(home, *arguments, **options):
    return Lab(home).run("tcpcrawl", "lab", *arguments, **options)


def verdicts(said):
    """What `lab check` has printed, as a word for each item."""
    return {name: word for word, name in re.findall(r"(?m)^(ok|FAIL|wait|\?) +([\w-]+)", said)}


def rows_of(path):
    with open(path, newline="", encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))
