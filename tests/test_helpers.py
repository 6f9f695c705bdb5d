"""tcpcrawl doctor and tcpcrawl completion"""

import os
import shutil
import subprocess

import pytest

from support.commands import ROOT


def test_the_doctor_finds_this_machine_fit(one_lab):
    lines = one_lab.run("tcpcrawl", "doctor").stdout.splitlines()
    assert [line.split() for line in lines] == [
        [tool, "fit"] for tool in ("bash", "awk", "sed", "sort", "openssl", "sandbox")
    ]


@pytest.mark.parametrize(
    ("program", "does", "tool", "advice"),
    [
        ("mawk", "exit 2", "awk", "install mawk"),
        ("sed", "cat", "sed", "sed that has -E"),
        ("sort", "cat", "sort", "coreutils"),
        ("openssl", "echo LibreSSL 3.3.6", "openssl", "OpenSSL 3"),
        (
            "bwrap",
            "echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1",
            "sandbox",
            "cannot start",
        ),
    ],
)
def test_the_doctor_names_an_unfit_tool_and_the_cure(one_lab, program, does, tool, advice):
    (fake := one_lab.home / program).write_text(f"#!{shutil.which('bash')}\n{does}\n")
    fake.chmod(0o755)
    path = {"PATH": f"{one_lab.home}:{os.environ['PATH']}"}
    result = one_lab.run("tcpcrawl", "doctor", env=path, status=1)
    (line,) = [line for line in result.stdout.splitlines() if line.startswith(tool)]
    assert "UNFIT" in line and advice in line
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
