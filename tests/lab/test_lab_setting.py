"""lab init and lab serve: the teacher sets the lab, and a student practises."""

import os
import re
import signal
import socket
import subprocess
from contextlib import contextmanager

import pytest
from lab_support import MODEL

from support.commands import write_tree
from tcpcrawl.lab.teacher import read_lab, students_lab


def texts_in(folder):
    return {path: path.read_text() for path in folder.rglob("*") if path.is_file()}


def test_students_get_every_rule_and_no_secret(one_lab):
    one_lab.run("tcpcrawl", "lab", "init", "lab")
    teacher, student = one_lab.home / "lab/teacher", one_lab.home / "lab/student"
    handout = (student / "handout.md").read_text().replace("`", "")
    lab = read_lab(teacher)
    rubric = lab.rubric
    assert [name for name in rubric.items if lab.wording.rule(name) not in handout] == []
    for lesson in ("the-queue", "the-seen-set", "relative-links", "cutting-off-the-head"):
        assert f"#{lesson}" in handout

    hidden = set(rubric.items) - set(rubric.public)
    assert hidden and list(students_lab(student).rubric.items) == rubric.public
    everything = "".join(texts_in(student).values())
    secrets = [(teacher / "seed").read_text().strip(), "links_in", *(n for n in hidden if "-" in n)]
    assert [secret for secret in secrets if secret in everything] == []
    assert teacher.stat().st_mode & 0o077 == 0

    said = subprocess.run([student / "crawler", "localhost:81/a", "2"], capture_output=True).stderr
    assert b"host localhost, port 81, path /a, depth 2" in said


def test_init_again_keeps_the_seed_and_edits_and_passes_on_the_rubric(one_lab):
    one_lab.run("tcpcrawl", "lab", "init", "lab")
    lab = one_lab.home / "lab"
    rubric = "[items]\ndepth = { points = 1.5 }\nscope = { points = 1, hidden = true }\n"
    write_tree(lab, {"teacher/rubric.toml": rubric, "student/handout.md": "Due on Friday."})
    before = texts_in(lab)
    said = one_lab.run("tcpcrawl", "lab", "init", "lab").stdout
    assert "add the rule of depth: The start page has depth 0." in said
    changed = [path.name for path, text in texts_in(lab).items() if before[path] != text]
    assert sorted(changed) == [".written", "lab.toml"]
    assert students_lab(lab / "student").rubric.points == {"depth": 1.5}


def test_init_takes_the_teachers_stop_words_and_site(one_lab):
    stop_list = "The\r\n\r\nΚΑΙ, of\r\n".encode("utf-16")
    write_tree(one_lab.home, {"stop.txt": stop_list, "own/index.html": "ours"})
    one_lab.run("tcpcrawl", "lab", "init", "lab", "--stopwords", "stop.txt", "--site", "own")
    student = one_lab.home / "lab/student"
    assert (student / "stopwords.txt").read_text() == "of\nthe\nκαι\n"
    assert list(texts_in(student / "site").values()) == ["ours"]


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        ("init lab --stopwords none.txt", 1, "none.txt: No such file"),
        ("init lab --stopwords /dev/null", 1, "holds no words"),
        ("init lab --stopwords own/greek.txt", 1, "line 2 is not UTF-8"),
        ("init lab --site none", 1, "index.html"),
        ("init own/lab --site own", 1, "handed out with it"),
        ("serve none", 1, "no index.html"),
        ("serve --port 99999", 2, "not a port"),
        ("check own", 1, "no crawler or analyzer"),
        ("check . --item dept", 1, "did you mean 'depth'"),
        ("check . --item comments", 1, "with its --code"),
        ("check . --item comments --code eNoLBQA", 1, "copy the whole command"),
        ("check . --depth 1", 2, "needs --site"),
        ("new-item own mine", 1, "no rubric.toml"),
        ("grade none --out out", 1, "no such file or folder"),
        ("grade own", 2, "--out"),
        ("grade own --out out --lab own", 1, "no rubric.toml"),
        ("report --out own", 1, "holds no results"),
        ("mark", 2, "invalid choice"),
    ],
)
def test_a_wrong_call_names_its_cause_and_writes_nothing(one_lab, arguments, status, cause):
    write_tree(one_lab.home / "own", {"index.html": "", "greek.txt": "a\nκαι".encode("iso8859-7")})
    result = one_lab.run("tcpcrawl", "lab", *arguments.split(), status=status)
    assert cause in result.stderr.splitlines()[-1]
    assert len(list(one_lab.home.rglob("*"))) == 3


@contextmanager
def practice_server(user, *arguments):
    with user.start("tcpcrawl", "lab", "serve", *arguments) as server:
        try:
            server.stdout.readline()
            server.call = server.stdout.readline().split()
            server.port = int(re.search(r":(\d+)", server.call[1])[1])
            yield server
        finally:
            server.send_signal(signal.SIGINT)
        assert server.stderr.read() == ""


def exchange(port, request):
    with socket.create_connection(("127.0.0.1", port), timeout=30) as connection:
        connection.sendall(request)
        connection.shutdown(socket.SHUT_WR)
        return connection.makefile("rb").read()


def test_the_line_that_serve_prints_crawls_the_practice_site(one_lab):
    user = {"USER": f"../{one_lab.home}"}  # So that /tmp/$USER is this test's folder.
    with practice_server(one_lab) as server:
        subprocess.run(server.call, cwd=MODEL, env=os.environ | user, check=True)
        assert server.stdout.readline() == "GET / HTTP/1.0 -> 200\n"
    (site,) = (one_lab.home / "data").iterdir()
    assert sorted(path.name for path in texts_in(site)) == [
        *("checklist.txt", "curlew.html", "guide.css", "index.html", "index.html"),
        *("tides.js", "visit.html"),
    ]
    broken = (one_lab.home / "brokenurls.txt").read_text().split()
    assert broken == [f"{site.name}/winter.html", f"{site.name}/leaflet.pdf"]
    subprocess.run([MODEL / "analyzer", "lexicon"], env=os.environ | user, check=True)
    assert (one_lab.home / "lexicon.txt").read_text().startswith("5 birds\n")


def test_serve_says_what_is_wrong_with_a_request(one_lab):
    faults = {
        b"GET /\r\n\r\n": "three words",
        b"get / HTTP/1.0\r\n\r\n": "in capitals",
        b"GET index.html HTTP/1.0\r\n\r\n": "must start with /",
        b"GET / HTTP/2\r\n\r\n": "the version",
        b"GET /a\r HTTP/1.0\r\n\r\n": r"stray \r",
        b"GET / HTTP/1.1\r\n\r\n": "needs a Host header",
        b"GET / HTTP/1.1\r\nHost: http://a/\r\n\r\n": "no scheme or path",
        b"GET / HTTP/1.1\r\n \x1b[2JHost: a\r\n\r\n": r"' \x1b[2JHost: a' does not",
        b"GET / HTTP/1.1\r\nHost: a\r\n": "send an empty line",
        rb"GET / HTTP/1.0\r\n\r\n": "use printf",
        b"GET /" + b"a" * 20_000: "never ended",
    }
    with practice_server(one_lab) as server:
        for request, fault in faults.items():
            assert b" 200 " not in exchange(server.port, request)
            assert fault in server.stdout.readline()
        assert b"estuary" in exchange(server.port, b"GET / HTTP/1.0\n\n\n")
        assert "Apache answers 400" in server.stdout.readline() + server.stdout.readline()


def test_serve_shows_nothing_outside_the_site(one_lab):
    write_tree(one_lab.home, {"site/index.html": "open", "secret": "closed"})
    (one_lab.home / "site/link").symlink_to("../secret")
    with practice_server(one_lab) as server:
        assert exchange(server.port, b"GET /a/../ HTTP/1.0\r\n\r\n").endswith(b"open")
        for path in (b"/../secret", b"/%2e%2e/secret", b"/link", b"/%00"):
            assert exchange(server.port, b"GET %s HTTP/1.0\r\n\r\n" % path)[9:11] == b"40"
