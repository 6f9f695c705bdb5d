"""The sandbox and its limits, with the real bubblewrap. Every misbehaviour here ends by itself."""

import os
import shutil
import signal
import socket
import subprocess
from contextlib import suppress

import psutil
import pytest
from lab_support import hand_in, lost, model_files, record, small_lab

from support.commands import ENVIRONMENT, ROOT, Lab, the_one_line, wait_until, write_tree
from support.realservers import public_folder
from tcpcrawl.lab import sandbox
from tcpcrawl.lab.running.cures import cure_for
from tcpcrawl.lab.running.job import Job, Limits
from tcpcrawl.lab.running.watch import run_job

NOBODY = 65534
LIMITS = {"seconds": 4, "memory_mb": 40, "processes": 32, "disk_mb": 4, "output_mb": 1}
EXCESSES = {
    "loops": ("while ((SECONDS < 30)); do sleep 0.2; done", "after 4 seconds"),
    "forks": ("for _ in {1..100}; do sleep 9 & done; wait", "more than 32 processes"),
    "hoards": (
        "for _ in {1..8}; do (printf -v x %9000000s; sleep 9; :) & done; wait",
        "more than 40 MB of memory",
    ),
    "fills": ("head -c 20M /dev/zero >/tmp/big", "filled its 4 MB"),
    "scatters": ("touch /var/tmp/{1..6000}", "more than 5000 files"),
    "shouts": ("head -c 20M /dev/zero", "more than 1 MB"),
}


def run_in_sandbox(code, secrets=(), **job):
    job = Job(["bash", "-c", code], "/tmp", {}, **job)
    return run_job(job, sandbox.Sandbox(Limits(seconds=60), secrets))


@pytest.fixture(params=["this user", "an ordinary user"])
def teacher(request):
    """A folder, and a function that runs `tcpcrawl lab` in it."""
    with public_folder() as folder:
        root, account, home = ROOT, {}, folder / "home"
        home.mkdir()
        if request.param == "an ordinary user":
            if os.geteuid() != 0:
                pytest.skip("this user is an ordinary one")
            root, account = folder / "clone", {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            ignored = shutil.ignore_patterns(
                ".[gh]*", ".venv-dev", ".*_cache", "*.pyc.*", "pip", "tests"
            )
            shutil.copytree(ROOT, root, symlinks=True, ignore=ignored)
            os.chown(home, NOBODY, NOBODY)

        def run(*arguments):
            command = [root / "bin/tcpcrawl", "lab", *arguments]
            subprocess.run(command, cwd=home, env=ENVIRONMENT, check=True, **account)

        yield home, run


def test_one_that_breaks_a_limit_loses_its_item_and_the_rest_go_on(teacher):
    home, run = teacher
    lab = small_lab(home, "first-page", "crawler-usage", "words", **LIMITS)
    for name, (code, _) in EXCESSES.items():
        hand_in(home / name, model_files("crawler", "  exit 2", f"  {code}\n  exit 2"))
    run("grade", *EXCESSES, "--lab", lab, "--out", "out")
    for name, (_, breach) in EXCESSES.items():
        outcome = record(home / "out", name)["outcomes"]["crawler-usage"]
        assert lost(home / "out", name) == {"crawler-usage"}
        assert breach in outcome["got"]
    assert record(home / "out", "loops")["outcomes"]["crawler-usage"]["was_run_alone"]


def test_the_kernel_holds_the_limits_between_two_measurements():
    said = run_in_sandbox("ulimit -Hu; ulimit -Hv; df --output=size /tmp | tail -1").output
    assert said.split() == [b"272", b"1024000", b"62500"]


def test_it_sees_none_of_the_teachers_files_and_can_write_only_to_its_own(tmp_path, monkeypatch):
    monkeypatch.setenv("TEACHERS_SECRET", "yes")
    code = f"""ls -d {ROOT} {tmp_path} /root /etc/shadow 2>/dev/null
        ls -A /usr/share/doc /tmp/student | grep -v : | grep .
        cat /proc/[0-9]*/environ | grep -a TEACHERS
        for place in / /usr/ /etc/ /dev/ /home/; do touch $place.x 2>/dev/null && echo $place; done
        echo end"""
    assert os.listdir("/usr/share/doc")
    assert run_in_sandbox(code, ["/usr/share/doc"]).output == b"end\n"


def test_its_network_is_its_own():
    with socket.create_server(("127.0.0.1", 0)) as ours:
        port = ours.getsockname()[1]
        said = run_in_sandbox(f"grep -o '[a-z0-9]*:' /proc/net/dev; : <>/dev/tcp/127.0.0.1/{port}")
    assert b"lo:" in said.output and b"eth" not in said.output
    assert b"Connection refused" in said.output


def test_links_and_pipes_that_it_leaves_are_not_followed(tmp_path):
    write_tree(tmp_path, {"seed": "secret"})
    run = run_in_sandbox(f"ln -s {tmp_path}/seed file; ln -s {tmp_path} folder; mkfifo pipe")
    assert run.made == {"/tmp/file": b"", "/tmp/folder": b"", "/tmp/pipe": b""}


def test_a_banned_program_is_gone_under_its_full_name_too():
    assert run_in_sandbox("/usr/bin/wget --version").status == 0
    assert run_in_sandbox("wget --version || /usr/bin/wget --version", banned=("wget",)).status


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_no_process_outlives_the_grader(one_lab, number):
    mine = hand_in(one_lab.home / "mine", {"crawler": "setsid sleep 40 & sleep 40"})
    with one_lab.start("tcpcrawl", "lab", "grade", mine, "--out", "out") as grader:
        family = psutil.Process(grader.pid).children

        wait_until(lambda: list(map(name_of, family(recursive=True))).count("sleep") == 2)
        processes = family(recursive=True)
        grader.send_signal(number)
    wait_until(lambda: not any(map(name_of, processes)), seconds=20)


def name_of(process):
    """None once it has ended."""
    with suppress(psutil.NoSuchProcess):
        return None if process.status() == psutil.STATUS_ZOMBIE else process.name()


def test_where_the_sandbox_is_forbidden_grading_refuses_and_says_how_to_get_it(tmp_path):
    assert sandbox.problem() is None
    forbidding = ["bwrap", "--unshare-user", "--disable-userns", "--uid", "1000"]
    forbidding += ["--dev-bind", "/", "/"]
    mine = hand_in(tmp_path / "mine", {"crawler": f"touch {tmp_path}/ran"})
    arguments = ("tcpcrawl", "lab", "grade", mine, "--out", "out")
    said = the_one_line(Lab(tmp_path).run(*arguments, before=forbidding, status=1))
    assert "the sandbox cannot start (bwrap: " in said and "user namespaces" in said
    assert os.listdir(tmp_path) == ["mine"]


@pytest.mark.parametrize(
    ("setting", "value", "cure"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "{ userns, }' | sudo tee /etc/appa"),
        ("kernel/unprivileged_userns_clone", "0", "sysctl kernel.unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "sysctl user.max_user_namespaces="),
        ("kernel/apparmor_restrict_unprivileged_userns", "0", "In Docker"),
    ],
)
def test_each_way_of_forbidding_it_has_its_cure(tmp_path, setting, value, cure):
    write_tree(tmp_path, {setting: f"{value}\n"})
    assert cure in cure_for("bwrap: Permission denied", tmp_path)


def test_a_missing_bubblewrap_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "sudo apt install bubblewrap" in sandbox.problem()
