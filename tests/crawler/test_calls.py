"""Arguments, messages, the results folder, and the progress line."""

import os
import pty
import re
import shutil
import stat
from contextlib import suppress
from pathlib import Path

import pytest

from support.commands import the_one_line
from support.realservers import free_port
from support.scripted import after, linking, reply
from tcpcrawl import __version__

HERE = "127.0.0.1:9"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "URL and DEPTH are missing"),
        ([HERE], "DEPTH is missing"),
        *(([HERE, depth], "whole number") for depth in ("-1", "1.5", "two", "", "٣")),
        ([HERE, "1", "extra"], "extra"),
        (["ftp://localhost/", "1"], "only http and https"),
        (["/var/www", "1"], "no host"),
        (["http://", "1"], "malformed"),
        (["me:secret@localhost:99999", "1"], "'***@localhost:99999'"),
        (["--from", "absent"], "absent"),
        ([HERE, "1", "--order", "random"], "fifo"),
        ([HERE, "1", "--delay", "3-1"], "--delay"),
        ([HERE, "1", "--window", "25:00-26:00"], "01:00-05:00"),
        ([HERE, "1", "--connections", "0"], "above 0"),
        ([HERE, "1", "--timeout", "nan"], "seconds"),
        ([HERE, "1", "--max-size", "big"], "20M"),
        ([HERE, "1", "--exclude", "*.pdf"], "regular expression"),
        ([HERE, "1", "--header", "A: secret\r\nB: c"], "one line"),
        ([HERE, "1", "--header", "Content-Length: 1"], "itself"),
        ([HERE, "1", "--ca-file", __file__], "no certificate"),
    ],
)
def test_a_wrong_call(one_lab, arguments, cause):
    result = one_lab.run("crawler", *arguments, status=2)
    usage, line = result.stderr.splitlines()
    assert usage.startswith("usage: crawler URL DEPTH")
    assert cause in line and "secret" not in line
    assert (result.stdout, one_lab.folder.exists()) == ("", False)


@pytest.mark.parametrize("program", ["crawler", "analyzer", "tcpcrawl"])
def test_help_and_version(one_lab, program):
    assert f"examples:\n  {program} " in one_lab.run(program, "--help").stdout
    assert one_lab.run(program, "--version").stdout == f"tcpcrawl {__version__}\n"


def test_tcpcrawl_names_its_commands(one_lab):
    assert "crawl, analyze" in one_lab.run("tcpcrawl", "walk", status=2).stderr


def test_arguments_come_before_the_file_and_the_file_before_the_environment(one_lab, serve):
    site = serve({None: linking("next")})
    env = {"URL": site.url + "env/", "DEPTH": "1"}
    (one_lab.home / "from").write_text(f"URL={site.url}file/\n")
    one_lab.run("crawler", env=env)
    one_lab.run("crawler", "--from", "from", env=env)
    one_lab.run("crawler", site.url + "arg/", "--from", "from", 0, env=env)
    assert site.asked() == ["/env/", "/env/next", "/file/", "/file/next", "/arg/"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_from_file_is_read_as_saved_and_never_run(one_lab, serve, encoding):
    site = serve({None: "page"})
    text = f'# mine\r\n\r\n export url = "{site.url}$(touch%20ran)" \r\nDepth=0 # one page'
    (one_lab.home / "from").write_bytes(text.encode(encoding))
    one_lab.run("crawler", "--from", "from")
    assert site.asked() == ["/$(touch%20ran)"]


def test_a_from_file_with_a_stray_line_is_refused(one_lab):
    (one_lab.home / "from").write_text("DEPTH=1\nlocalhost\n")
    assert "line 2" in one_lab.run("crawler", "--from", "from", status=2).stderr


def test_a_dead_host(lab):
    url = f"http://127.0.0.1:{free_port()}/"
    assert (
        the_one_line(lab.crawl(url, status=1)) == f"crawler: cannot fetch {url}: connection refused"
    )


def test_a_folder_that_cannot_be_written(one_lab):
    (one_lab.home / "file").touch()
    for folder in ("file", "file/below", "/proc/nowhere"):
        assert folder in the_one_line(one_lab.crawl(HERE, 1, "--dir", folder, status=1))


@pytest.fixture
def default_folder(one_lab):
    one_lab.environment |= {"USER": f"tcpcrawl-test-{os.urandom(4).hex()}", "TCPCRAWL_DIR": ""}
    folder = Path("/tmp", one_lab.environment["USER"])
    yield folder
    folder.unlink() if folder.is_symlink() else shutil.rmtree(folder, ignore_errors=True)


def test_the_default_folder_is_private(one_lab, serve, default_folder):
    site = serve({"/": "page"})
    one_lab.crawl(site.url)
    assert (default_folder / "data" / site.host / "index.html").read_text() == "page"
    assert stat.S_IMODE(default_folder.stat().st_mode) == 0o700


def test_a_default_folder_that_is_a_link_is_refused(one_lab, default_folder):
    default_folder.symlink_to(one_lab.home)
    assert "symbolic link" in the_one_line(one_lab.crawl(HERE, status=1))
    assert "symbolic link" in the_one_line(one_lab.analyze("lexicon", status=1))


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can give a folder away")
def test_a_default_folder_of_another_user_is_refused(one_lab, default_folder):
    default_folder.mkdir()
    os.chown(default_folder, 65534, 65534)
    assert "another user's" in the_one_line(one_lab.crawl(HERE, status=1))


def test_summary_quiet_and_verbose(one_lab, serve):
    site = serve({"/": linking("lost", "odd", "http://[\x9b"), "/odd": reply(type="a/\x1b[2J")})
    result = one_lab.crawl(site.url)
    assert f"{one_lab.folder}/data/{site.host}\n" in result.stdout
    assert f"1 broken URL: {one_lab.folder}/brokenurls.txt\n" in result.stdout
    assert result.stderr == ""
    quiet = one_lab.crawl(site.url, 1, "-q")
    assert quiet.stdout + quiet.stderr == ""
    verbose = one_lab.crawl(site.url, 1, "-v").stdout
    assert f"{site.url}lost (status 404; linked from {site.url})" in verbose
    assert all(line.isprintable() for line in verbose.split("\n"))


def test_a_terminal_gets_a_live_line_that_is_erased(one_lab, serve):
    site = serve({"/": linking("lost", "slow"), "/slow": after(1, "page")})
    ours, theirs = pty.openpty()
    one_lab.crawl(site.url, stdout=theirs, stderr=theirs, env={"TERM": "xterm"})
    os.close(theirs)
    shown = b""
    with suppress(OSError):
        while data := os.read(ours, 4096):
            shown += data
    assert re.search(rb"\r\x1b\[Kdepth 1  done 2  queued 1  broken 1  [\d.]+/s", shown)
    assert b"\r\x1b[KSaved 2 pages" in shown
