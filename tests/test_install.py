"""The ways in: a fresh clone, a read-only one, a wheel, and a git URL."""

import os
import shutil
import subprocess
import sys

import pytest

from support.commands import ENVIRONMENT, ROOT
from support.realservers import public_folder
from support.scripted import linking

NOBODY = 65534


def run(*command, status=0, env=None, **options):
    env = ENVIRONMENT | (env or {})
    result = subprocess.run(command, env=env, capture_output=True, text=True, **options)
    assert result.returncode == status, result.stderr
    return result


@pytest.fixture(scope="module")
def source():
    """A repository with this checkout's files as they are now, under a name with a blank."""
    with public_folder() as folder:
        copy = folder / "my clone"
        ignored = shutil.ignore_patterns(".git", ".venv*", ".*_cache", "__pycache__")
        shutil.copytree(ROOT, copy, symlinks=True, ignore=ignored)
        run("git", "init", "-q", cwd=copy)
        run("git", "add", "-A", cwd=copy)
        run("git", "-c", "user.name=t", "-c", "user.email=t@t.test", "commit", "-qm", "t", cwd=copy)
        yield copy


@pytest.fixture
def main_job(serve):
    def do(programs, folder, **options):
        site = serve({"/": linking("a"), "/a": "the café"})
        options |= {
            "env": {"TCPCRAWL_DIR": f"{folder}/results", "HOME": "/nonexistent"},
            "cwd": "/",
        }
        assert "Saved 2 pages" in run(programs / "crawler", site.url, "1", **options).stdout
        assert run(programs / "analyzer", "lexicon", **options).stdout == "1 café\n1 link\n"
        links = run(programs / "tcpcrawl", "analyze", "show-outgoing-links", **options)
        pipeline = run(programs / "analyzer", "lexicon", "--explain", **options).stdout
        assert run("bash", input=pipeline, **options).stdout == "1 café\n1 link\n"
        run(programs / "analyzer", "compare", "a.html", "--html", f"{folder}/a.html", **options)
        assert links.stdout == "index.html -> a\n"

    return do


def test_a_fresh_clone_sets_itself_up_and_then_serves_other_users(source, main_job, tmp_path):
    with public_folder() as folder:
        clone = folder / "my clone"
        run("git", "clone", "-q", source, clone)
        demo = run("make", "demo", cwd=clone, env={"TCPCRAWL_DIR": str(tmp_path)})
        assert demo.stderr.count("setting up") == 1
        assert "3 hello\n" in demo.stdout and "index.html -> schedule.html" in demo.stdout
        assert run("git", "status", "--porcelain", cwd=clone).stdout == ""

        (folder / "home").mkdir()
        user = {}
        if os.geteuid() == 0:
            os.chown(folder / "home", NOBODY, NOBODY)
            user = {"user": NOBODY, "group": NOBODY, "extra_groups": []}
            refused = run(clone / "crawler", "127.0.0.1:9", "0", "--dir", folder, status=1, **user)
            assert refused.stderr.startswith(f"crawler: cannot write to {folder};")
        main_job(clone / "bin", folder / "home", **user)


@pytest.mark.parametrize(
    ("python", "advice"),
    [
        ("false", "Python 3.11 or later"),
        ("[[ $2 != *ensurepip ]] && echo python3.12", "apt install python3.12-venv"),
    ],
)
def test_a_python_that_will_not_do_is_explained(python, advice):
    """Shell functions stand in for every Python that the launcher looks for."""
    names = "/usr/bin/python3 python3 python python3.{11..20}"
    script = f"""source {ROOT}/bin/environment.sh
        for name in {names}; do eval "function $name {{ $1; }}"; done; find_pythons"""
    env = {"TCPCRAWL_PYTHON": ""}
    assert advice in run("bash", "-c", script, "test", python, env=env, status=1).stderr


def test_a_chosen_python_that_will_not_do_is_named():
    script = f"source {ROOT}/bin/environment.sh; find_pythons"
    said = run("bash", "-c", script, env={"TCPCRAWL_PYTHON": "false"}, status=1).stderr
    assert said == "tcpcrawl: TCPCRAWL_PYTHON is false, which is not Python 3.11 or later\n"


# Plays a Python and its pip. $WHEELS and $COMPILES list the Pythons for which each way works.
FAKE_PYTHON = """#!/bin/bash
self=$(realpath "$0")
name=${self##*/}
case $* in
  *realpath*) echo "$self" ;;
  '-m venv'*) mkdir -p "$4/bin"; ln -sf "$self" "$4/bin/python"; ln -sf "$self" "$4/bin/pip3" ;;
  '-m pip'*--only-binary*) [[ $WHEELS == *$name* ]] || { echo "$SAYS"; exit 1; } ;;
  '-m pip'*) [[ $COMPILES == *$name* ]] || { echo 'subprocess-exited-with-error'; exit 1; } ;;
esac
"""
NO_WHEEL = "ERROR: No matching distribution found for ada-url<5,>=4.0"


@pytest.mark.parametrize(
    ("world", "chosen", "said"),
    [
        ({"WHEELS": "python3.15 python3.12"}, "python3.15", "setting up"),
        ({"WHEELS": "python3.12", "COMPILES": "python3.15"}, "python3.12", "setting up"),
        ({"COMPILES": "python3.15"}, "python3.15", "no wheel of ada-url; compiling"),
        ({}, None, "could not compile ada-url"),
        ({"SAYS": f"WARNING: Retrying\n{NO_WHEEL}"}, None, "is the network up?"),
        ({"WHEELS": "python3.15 python3.12", "TCPCRAWL_PYTHON": "python3.12"}, "python3.12", ""),
    ],
)
def test_the_launcher_prefers_wheels_then_compiles_then_advises(tmp_path, world, chosen, said):
    for name in ("python3.15", "python3.12"):
        (tmp_path / name).write_text(FAKE_PYTHON)
        (tmp_path / name).chmod(0o755)
    script = f"""source {ROOT}/bin/environment.sh
        for name in /usr/bin/python3 python3 python python3.{{11,13,14}} python3.{{16..20}}; do
          eval "function $name {{ false; }}"
        done
        make_environment "$PWD/venv" && is_current "$PWD/venv" &&
          ! TCPCRAWL_PYTHON=another is_current "$PWD/venv" """
    env = {"PATH": f"{tmp_path}:{os.environ['PATH']}", "SAYS": NO_WHEEL, "TCPCRAWL_PYTHON": ""}
    result = run("bash", "-c", script, cwd=tmp_path, env=env | world, status=0 if chosen else 1)
    assert said in result.stderr.splitlines()[-1]
    if chosen:
        assert (tmp_path / "venv/bin/python").resolve().name == chosen


def test_a_checkout_that_runs_no_programs_keeps_its_libraries_in_the_cache(source, tmp_path):
    """To the launcher, files without their x bit look as they do on a noexec disk."""
    shutil.copytree(source, tmp_path / "clone", symlinks=True, copy_function=shutil.copyfile)
    env = {"XDG_CACHE_HOME": str(tmp_path / "cache"), "TCPCRAWL_DIR": str(tmp_path / "results")}
    assert "3 hello\n" in run("make", "demo", cwd=tmp_path / "clone", env=env).stdout
    assert (tmp_path / "cache/tcpcrawl/venv").exists() and not (tmp_path / "clone/.venv").exists()


@pytest.mark.parametrize("way", ["wheel", "git"])
def test_installed_outside_the_checkout(source, main_job, tmp_path, way):
    run(sys.executable, "-m", "venv", tmp_path / "venv")
    pip, package = [tmp_path / "venv/bin/python", "-m", "pip", "-q"], f"git+{source.as_uri()}"
    if way == "wheel":
        run(*pip, "wheel", "--no-deps", "-w", tmp_path, source)
        (package,) = tmp_path.glob("tcpcrawl-*.whl")
    run(*pip, "install", package)
    main_job(tmp_path / "venv/bin", tmp_path)

    # These need files that are not Python.
    tcpcrawl, site = tmp_path / "venv/bin/tcpcrawl", "lab/student/site"
    run(tcpcrawl, "lab", "init", "lab", cwd=tmp_path)
    options = ["--internal-only", "--fail-on", "none", "--format", "html"]
    assert "</html>" in run(tcpcrawl, "check", site, *options, cwd=tmp_path).stdout
