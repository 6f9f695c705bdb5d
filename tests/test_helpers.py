"""tcpcrawl doctor and tcpcrawl completion"""

import os
import shutil
import subprocess

import pytest

from support.commands import ENVIRONMENT, ROOT
from tcpcrawl.doctor import trials
from tcpcrawl.stages.index import STAGES

TOOLS = ["bash", "dirname", "cat", "awk", "sed", "sort", "uniq", "tr", "python", "sandbox"]


def test_the_doctor_finds_this_machine_fit(one_lab):
    env = {"http_proxy": "http://127.0.0.1:9"}
    lines = one_lab.run("tcpcrawl", "doctor", env=env).stdout.splitlines()
    assert sorted(line.split() for line in lines) == sorted([tool, "fit"] for tool in TOOLS)


def test_the_doctor_tries_every_stage():
    assert {trial.step[0] for trial in trials("80", "stopwords.txt")} == set(STAGES)


@pytest.mark.parametrize(
    ("program", "does", "tool", "advice"),
    [
        ("mawk", "exit 2", "awk", "AWK=gawk"),
        ("sed", "cat", "sed", "sed that has -E"),
        ("sort", "cat", "sort", "coreutils"),
        ("tr", "cat", "tr", "the words stage gives a wrong answer"),
        ("uniq", "cat", "uniq", "coreutils"),
        ("cat", "echo no >&2; exit 1", "cat", "coreutils"),
        ("dirname", "exit 1", "dirname", "coreutils"),
        (
            "bwrap",
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
            "sandbox",
            "cannot start",
        ),
    ],
)
def test_the_doctor_names_the_unfit_tool_and_the_cure(one_lab, program, does, tool, advice):
    (fake := one_lab.home / program).write_text(f"#!{shutil.which('bash')}\n{does}\n")
    fake.chmod(0o755)
    path = {"PATH": f"{one_lab.home}:{os.environ['PATH']}"}
    result = one_lab.run("tcpcrawl", "doctor", env=path, status=1)
    (line,) = [line for line in result.stdout.splitlines() if "UNFIT" in line]
    assert line.startswith(tool) and advice in line
    assert "bash     fit" in result.stdout


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("tcpcrawl mi", ["mirror"]),
        ("tcpcrawl check --format j", ["json", "junit"]),
        ("tcpcrawl lab gr", ["grade"]),
        ("tcpcrawl check --baseline stopw", ["stopwords.txt"]),
        ("crawler --ignore-", ["--ignore-robots"]),
        ("analyzer tok", ["tokenizer-stopwords-removed"]),
    ],
)
def test_bash_completes(typed, expected):
    script = f"""source <(bin/tcpcrawl completion bash)
        COMP_WORDS=({typed}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
        $(complete -p "${{COMP_WORDS[0]}}" | sed -E 's/.*-F ([^ ]+).*/\\1/')
        echo "${{COMPREPLY[*]}}" """
    printed = subprocess.run(["bash", "-c", script], cwd=ROOT, capture_output=True, text=True)
    assert sorted(printed.stdout.split()) == expected


# Tab works only at a prompt, so one zsh types into another, through a terminal.
ZSH_SESSION = r"""
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell 'autoload compinit; compinit -uD; source <(bin/tcpcrawl completion zsh)'
zpty -w shell 'tcpcrawl crawler analyzer() { print -r -- "<$0 $*>"; exit }'
zpty -w shell "$1"$'\t'
zpty -r shell
"""


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("tcpcrawl mi", "tcpcrawl mirror"),
        ("tcpcrawl check --format js", "tcpcrawl check --format json"),
        ("tcpcrawl lab gr", "tcpcrawl lab grade"),
        ("tcpcrawl check --baseline stopw", "tcpcrawl check --baseline stopwords.txt"),
        ("tcpcrawl fetch --ins", "tcpcrawl fetch --insecure"),
        ("crawler --ignore-r", "crawler --ignore-robots"),
        ("analyzer tok", "analyzer tokenizer-stopwords-removed"),
    ],
)
def test_zsh_completes(typed, expected):
    command = ["zsh", "-fc", ZSH_SESSION, "zsh", typed]
    env = ENVIRONMENT | {"TERM": "xterm"}
    printed = subprocess.check_output(command, cwd=ROOT, env=env, text=True, timeout=120)
    assert f"<{expected}>" in printed
