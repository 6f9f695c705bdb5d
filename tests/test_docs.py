"""The commands in the docs work, for a user who is not root, and so do the links between pages."""

import os
import re
import shutil
import subprocess

import pytest

from support.commands import ENVIRONMENT, ROOT
from support.realservers import apache, free_port, public_folder

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
NOBODY = 65534
# The docs start a broker in the background, and then what needs it.
AWAIT_BROKER = "for _ in {1..600}; do (: 9<>/dev/tcp/127.0.0.1/BROKER ) && break; sleep .1; done;"


def commands_in(page):
    return "".join(re.findall(r"(?s)```sh\n(.*?)```", page.read_text())).splitlines()


@pytest.fixture(scope="module")
def clone():
    """A copy that every user can read, with this checkout's libraries."""
    with public_folder() as folder:
        ignored = shutil.ignore_patterns(".git", ".venv-dev", ".*_cache", ".hypothesis", "tests")
        shutil.copytree(ROOT, folder / "clone", symlinks=True, ignore=ignored)
        yield folder / "clone"


@pytest.mark.parametrize("page", list(filter(commands_in, PAGES)), ids=lambda page: page.stem)
def test_the_commands_of_a_page(page, clone):
    """A comment with the word "fails" announces status 1."""
    lines = commands_in(page)
    steps = (f"{line}\n{AWAIT_BROKER * ('&' in line)} echo $? >&3\n" for line in lines)
    script = "trap 'kill $(jobs -p) 2>/dev/null; wait' EXIT; exec 3>&1 >&2\n" + "".join(steps)
    user = {"user": NOBODY, "group": NOBODY, "extra_groups": []} if os.geteuid() == 0 else {}
    with public_folder() as home, apache(clone / "examples/site") as server:
        for name in ("crawler", "analyzer", "bin", "examples", "Makefile"):
            (home / name).symlink_to(clone / name)
        if user:
            os.chown(home, NOBODY, NOBODY)
        port = free_port()
        script = script.replace("localhost:8080", server.host)
        script = script.replace("/BROKER ", f"/{port} ")
        script = script.replace("redis-server", f"redis-server --port {port}")
        script = script.replace("redis://localhost", f"redis://127.0.0.1:{port}")
        path = f"{clone}/bin:/usr/local/bin:/usr/bin:/bin"
        env = ENVIRONMENT | {"PATH": path, "HOME": home, "TCPCRAWL_DIR": home / "results"}
        run = subprocess.run(
            ["bash", "-c", script], cwd=home, env=env, capture_output=True, text=True, **user
        )
    expected = [(line, str(int("fails" in line))) for line in lines]
    assert list(zip(lines, run.stdout.split(), strict=True)) == expected, run.stderr


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_the_links_of_a_page(page):
    for name, anchor in re.findall(r"\]\(([^)#:]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / name if name else page
        assert target.exists(), name
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", target.read_text().lower())
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
