"""`connect` and `fetch`, alone as at a prompt."""

import os
import subprocess

import pytest

from support.commands import LIB, script
from support.scripted import reply, then_close
from tcpcrawl.errors import CommandError
from tcpcrawl.stages.connect import carry, connect, dial
from tcpcrawl.stages.fetch import fetch
from tcpcrawl.stages.route import Route

BODY = bytes(range(256)) * 40 + b"\r\n\r\nend"


def test_connect_carries_bytes_untouched(serve, tmp_path):
    site, request = serve({"/": then_close(reply(BODY))}), b"GET / HTTP/1.0\r\n\r\n"
    assert script("connect", "127.0.0.1", str(site.port), data=request) == reply(BODY)
    assert connect(request, "127.0.0.1", str(site.port)) == reply(BODY)

    requests, sender = os.pipe()
    os.write(sender, request)
    os.close(sender)
    with dial(Route("127.0.0.1", site.port), 10) as server, open(tmp_path / "out", "wb") as out:
        carry(server, requests, out.fileno())
    assert (tmp_path / "out").read_bytes() == reply(BODY)


@pytest.mark.parametrize("head", [reply(BODY)[: -len(BODY)], b"HTTP/1.0 200\nA: b\n\n"])
def test_fetch_cuts_off_the_head(serve, head):
    site = serve({"/a%20b": then_close(head + BODY)})
    assert script("fetch", "127.0.0.1", str(site.port), "/a%20b", data=b"") == BODY
    assert fetch(b"", "127.0.0.1", str(site.port), "/a%20b") == BODY
    assert [request.headers for request in site.log] == [{"host": site.host}] * 2


@pytest.mark.parametrize(
    ("answer", "cause"),
    [(reply("no", 404), "status 404"), (b"", "no reply"), (b"HTTP/1.0 200 OK\r\nA", "no reply")],
)
def test_fetch_says_why_it_failed(serve, answer, cause):
    site = serve({"/": then_close(answer)})
    command = [LIB / "fetch.sh", "127.0.0.1", str(site.port), "/"]
    result = subprocess.run(command, capture_output=True, text=True)
    assert (result.returncode, result.stdout, result.stderr) == (1, "", f"{cause}\n")
    with pytest.raises(CommandError, match=cause):
        fetch(b"", "127.0.0.1", str(site.port), "/")
