"""Every command in the tutorial prints what the tutorial says it does, in a student's folder."""

import re
import shutil
import subprocess

import pytest

from support.commands import ENVIRONMENT, ROOT
from support.realservers import apache, free_port, listening, public_folder

TUTORIAL = (ROOT / "docs/tutorial.md").read_text()
LESSONS = {
    re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-"): text
    for title, text in re.findall(r"(?ms)^## (.*?)$(.*?)(?=^## |\Z)", TUTORIAL)
}
WITH_A_SERVER = ["connect", "fetch"]


def follow(lesson, folder, port="", skipping=None):
    transcript = "".join(re.findall(r"(?s)```console\n(.*?)```", LESSONS[lesson]))
    steps = re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", transcript)
    steps = [step for step in steps if not (skipping and skipping in step[0])]
    assert steps
    script = "".join(command.replace("\n> ", "\n") + "echo @@@\n" for command, _ in steps)
    env = ENVIRONMENT | {"host": "127.0.0.1", "port": str(port)}
    env["PATH"] = f"{ROOT}/bin:{env['PATH']}"
    printed = subprocess.check_output(["bash", "-c", script], cwd=folder, env=env, text=True)
    outputs = re.sub(r"(?m) +$", "", printed).split("@@@\n")[:-1]
    assert list(zip(steps, outputs, strict=True)) == [(step, step[1]) for step in steps]


@pytest.mark.parametrize("lesson", [name for name in LESSONS if name not in WITH_A_SERVER])
def test_a_lesson_works_by_itself(lesson, tmp_path):
    follow(lesson, tmp_path)


def test_the_lessons_on_apache(tmp_path):
    with public_folder() as folder:
        shutil.copytree(ROOT / "examples/site", folder / "site", copy_function=shutil.copyfile)
        with apache(folder / "site") as server:
            for lesson in WITH_A_SERVER:
                follow(lesson, tmp_path, server.port)


def test_the_lessons_on_the_practice_server(tmp_path):
    port = free_port()
    with listening([ROOT / "bin/tcpcrawl", "lab", "serve", "--port", str(port)], port):
        for lesson in WITH_A_SERVER:
            follow(lesson, tmp_path, port, skipping="# On Apache.")


def test_the_contents_lead_to_every_lesson_and_the_handouts_anchors_exist():
    assert set(re.findall(r"\]\(#(.*?)\)", TUTORIAL)) == set(LESSONS)
    in_handout = "the-queue the-seen-set relative-links cutting-off-the-head the-subshell-trap"
    assert set(in_handout.split()) <= set(LESSONS)
