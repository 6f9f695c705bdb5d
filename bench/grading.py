"""Usage: grading.py [HOW-MANY]. Times `tcpcrawl lab grade` on a Moodle zip of mixed ability."""

import csv
import os
import subprocess
import sys
import tempfile
import time
import zipfile
from itertools import cycle
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RIGHT = [ROOT / "examples/model-answer", *sorted(ROOT.glob("tests/lab/solutions/*/"))]
SOLUTIONS = [*RIGHT, *sorted(ROOT.glob("tests/lab/students/*/"))]


def write_class(path, size):
    with zipfile.ZipFile(path, "w") as archive:
        for number, solution in zip(range(1, size + 1), cycle(SOLUTIONS)):
            for file in solution.iterdir():
                archive.write(
                    file, f"student-{number:03}_{number}_assignsubmission_file/{file.name}"
                )


def main(size):
    with tempfile.TemporaryDirectory() as folder:
        write_class(f"{folder}/all.zip", size)
        command = [ROOT / "bin/tcpcrawl", "lab", "grade", "all.zip", "--out", "marks"]
        load, began = os.getloadavg()[0], time.perf_counter()
        subprocess.run(command, cwd=folder, stdout=subprocess.DEVNULL, check=True)
        seconds = time.perf_counter() - began
        with open(f"{folder}/marks/grades.csv", newline="") as file:
            scores = [row["score"] for row in csv.DictReader(file)]
    for solution, score, first in zip(cycle(SOLUTIONS), scores, cycle(scores[: len(SOLUTIONS)])):
        if score != first or (score == "100") != (solution in RIGHT):
            raise SystemExit(f"a copy of {solution.name} got {score}, and the first one {first}")
    print(
        f"lab grade: {size} submissions in {seconds:.0f} s ({sum(os.times()[2:4]):.0f} s of CPU), "
        f"on {len(os.sched_getaffinity(0))} cores with a load of {load:.1f} at the start"
    )


if __name__ == "__main__":
    main(int(sys.argv[1]) if sys.argv[1:] else 100)
