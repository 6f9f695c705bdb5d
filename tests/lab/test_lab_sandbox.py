"""The sandbox and its limits, with the real bubblewrap. Every misbehaviour here ends by itself."""

import json
import os
import re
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
from tcpcrawl.lab.running.job import Job, Limits
from tcpcrawl.lab.running.sandbox_hints import hint_for
from tcpcrawl.lab.running.watch import run_job

NOBODY = 65534
PLATFORMS = ROOT / "docs/lab-platforms.md"
LATE = "[late]\ndue = 2027-03-01 23:59:00Z\npoints_per_day = 10"
LIMITS = {"seconds": 3, "memory_mb": 40, "processes": 32, "disk_mb": 4, "output_mb": 1}
EXCESSES = {
    "loops": ("while ((SECONDS < 30)); do sleep 0.2; done", "after 3 seconds"),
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


def clone_in(folder):
    ignored = shutil.ignore_patterns(".[gh]*", ".venv-dev", ".*_cache", "*.pyc.*", "pip", "tests")
    return shutil.copytree(ROOT, folder / "clone", symlinks=True, ignore=ignored)


@pytest.fixture(params=["this user", "an ordinary user"])
def teacher(request):
    """A folder, and a function that runs `tcpcrawl lab` in it."""
    with public_folder() as folder:
        root, account, home = ROOT, {}, folder / "home"
        home.mkdir()
        if request.param == "an ordinary user":
            if os.geteuid() != 0:
                pytest.skip("this user is an ordinary one")
            root, account = clone_in(folder), {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            os.chown(home, NOBODY, NOBODY)

        def run(*arguments):
            command = [root / "bin/tcpcrawl", "lab", *arguments]
            subprocess.run(command, cwd=home, env=ENVIRONMENT, check=True, **account)

        yield home, run


def test_one_that_breaks_a_limit_loses_its_item_and_the_rest_go_on(teacher):
    home, run = teacher
    lab = small_lab(home, "first-page", "crawler-usage", "words", **LIMITS)
    for name, (code, _) in EXCESSES.items():
        hand_in(
            home / name, model_files("crawler", "  exit 2", f"  (($#)) || {{ {code}; }}\n  exit 2")
        )
    run("grade", *EXCESSES, "--lab", lab, "--out", "out")
    for name, (_, breach) in EXCESSES.items():
        outcome = record(home / "out", name)["outcomes"]["crawler-usage"]
        assert lost(home / "out", name) == {"crawler-usage"}
        assert breach in outcome["checks"][-1]["got"]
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
    assert run_in_sandbox(code, ["/usr/share/doc"], folders=("/tmp/student",)).output == b"end\n"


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


@pytest.mark.skipif(os.geteuid() != 0, reason="a container's grader is root")
def test_gradescopes_recipe_works_where_user_namespaces_are_forbidden():
    """The kernel gives none to a process under chroot, as Docker's seccomp profile does."""
    spying = """
        id -u >&2; grep -c . {home}/source/lab/teacher/seed {home}/../clone/stopwords.txt >&2
        touch {home}/results/forged; setsid sleep 41 >&- 2>&- &
        exec 9<>/dev/tcp/$host/80; exec 9>&-; left=/var/tmp; echo >$left/left-by-a-lab-test"""
    recipe = re.search(r"(?s)`run_autograder`.*?```bash\n(.*?)```", PLATFORMS.read_text())[1]
    with public_folder() as folder:
        home, tcpcrawl = folder / "autograder", clone_in(folder) / "bin/tcpcrawl"
        small_lab(home / "source", "first-page", "depth", "no-litter", more=LATE)
        # With two slashes, the paths are not taken for temporary files, which would be moved.
        code = spying.format(home=f"/{home}") + "\ncrawl\n"
        hand_in(home / "submission", model_files("crawler", "\ncrawl\n", code))
        write_tree(home, {"submission_metadata.json": '{"created_at": "2027-03-02T10:00:00Z"}'})
        (home / "results").mkdir()
        (folder / "root").mkdir()
        # So that what is closed here is closed by tcpcrawl, and not by the recipe's own chmod.
        recipe = recipe.replace("chmod 700 /autograder", "").replace("/autograder", str(home))
        recipe = recipe.replace("/opt/tcpcrawl/bin/tcpcrawl", str(tcpcrawl))

        def run(script):
            enter = 'mount --rbind / "$1" && exec chroot "$1" bash -c "$2"'
            command = ["unshare", "--mount", "bash", "-c", enter, "-", folder / "root", script]
            return subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True)

        assert "the sandbox cannot start" in run(recipe.replace("--in-container", "")).stderr
        assert run(recipe).returncode == 0
        results = json.loads((home / "results/results.json").read_text())
        output = record(home / "marks", "submission")["outcomes"]["depth"]["runs"][0]["output"]
        assert os.listdir(home / "results") == ["results.json"]
        assert (folder / "clone").stat().st_mode & 0o005 == 0o005
    assert [test["status"] for test in results["tests"]] == ["passed", "passed", "failed"]
    assert results["score"] == 56.67 and "/var/tmp/left-by" in results["tests"][2]["output"]
    assert 50_000 <= int(output.split()[0]) < 60_000 and output.count("Permission denied") == 3
    assert not os.path.exists("/var/tmp/left-by-a-lab-test")
    assert ["sleep", "41"] not in [
        each.info["cmdline"] for each in psutil.process_iter(["cmdline"])
    ]


def test_no_sandbox_is_for_one_submission(one_lab):
    both = [hand_in(one_lab.home / name, {"crawler": ""}) for name in ("ann", "bob")]
    result = one_lab.run(
        "tcpcrawl", "lab", "grade", *both, "--in-container", "--out", "out", status=1
    )
    assert "for one submission" in the_one_line(result)


@pytest.mark.parametrize(
    ("setting", "value", "hint"),
    [
        ("kernel/apparmor_restrict_unprivileged_userns", "1", "{ userns, }' | sudo tee /etc/appa"),
        ("kernel/unprivileged_userns_clone", "0", "sysctl kernel.unprivileged_userns_clone=1"),
        ("user/max_user_namespaces", "0", "sysctl user.max_user_namespaces="),
        ("kernel/apparmor_restrict_unprivileged_userns", "0", "In Docker"),
    ],
)
def test_each_way_of_forbidding_it_has_its_hint(tmp_path, setting, value, hint):
    write_tree(tmp_path, {setting: f"{value}\n"})
    assert hint in hint_for("bwrap: Permission denied", tmp_path)


def test_a_missing_bubblewrap_is_named(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    assert "sudo apt install bubblewrap" in sandbox.problem()
