"""Every command in the tutorial prints what the tutorial says it does."""

import re
import shutil
import subprocess

from support.commands import ENVIRONMENT, ROOT
from support.realservers import apache, public_folder


def test_the_tutorial():
    text = (ROOT / "docs/tutorial.md").read_text()
    transcript = "".join(re.findall(r"(?s)```console\n(.*?)```", text))
    steps = re.findall(r"(?m)^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", transcript)
    assert len(steps) > 25
    script = "".join(command.replace("\n> ", "\n") + "echo @@@\n" for command, _ in steps)

    with public_folder() as folder:
        shutil.copytree(ROOT / "examples/site", folder / "site", copy_function=shutil.copyfile)
        with apache(folder / "site") as server:
            env = ENVIRONMENT | {"host": "127.0.0.1", "port": str(server.port)}
            printed = subprocess.check_output(["bash", "-c", script], cwd=ROOT, env=env, text=True)
    outputs = re.sub(r"(?m) +$", "", printed).split("@@@\n")[:-1]
    assert list(zip(steps, outputs, strict=True)) == [(step, step[1]) for step in steps]
