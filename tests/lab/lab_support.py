"""Submissions to grade, and what grading wrote."""

import csv
import json
import zipfile

from support.commands import ROOT, write_tree

MODEL = ROOT / "examples/model-answer"
SOLUTIONS = ROOT / "tests/lab/solutions"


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


def small_lab(home, *items, **limits):
    """A lab with few items, since grading all of them takes seconds."""
    lines = ["[limits]", *(f"{name} = {value}" for name, value in limits.items()), "[items]"]
    lines += [f"{name} = {{ points = 2 }}" for name in items or ("first-page", "words")]
    files = {"rubric.toml": "\n".join(lines), "seed": "a-secret-seed", "stopwords.txt": "the\n"}
    write_tree(home / "lab/teacher", files)
    return home / "lab"


def grades(out):
    with open(out / "grades.csv", newline="", encoding="utf-8") as file:
        return {row.pop("submission"): row for row in csv.DictReader(file)}


def scores(out):
    return {name: float(row["score"]) for name, row in grades(out).items()}


def lost(out, name):
    return {item for item, points in grades(out)[name].items() if points == "0"} - {"score"}


def record(out, name):
    return json.loads((out / "submissions" / name / "record.json").read_text())
