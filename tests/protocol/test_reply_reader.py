"""Replies out of bytes, however the bytes are cut."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from support.scripted import chunked, reply
from tcpcrawl.http.reply import MalformedReplyError, OverLimitError, ReplyReader

OK = b"HTTP/1.1 200 OK\r\n"
CHUNKED = OK + b"Transfer-Encoding: chunked\r\n"
# Method, bytes, status, body.
REPLIES = [
    ("GET", reply(b"HTTP/1.1 200 OK\r\n\r\n"), 200, b"HTTP/1.1 200 OK\r\n\r\n"),
    ("GET", reply(b""), 200, b""),
    ("GET", chunked(b"a\r\n\r\n", b"\r\n0\r\n\r\n"), 200, b"a\r\n\r\n\r\n0\r\n\r\n"),
    ("GET", CHUNKED + b"\r\n1;x=y\r\na\r\n1 \r\nb\r\n0\r\nTrailer: x\r\n\r\n", 200, b"ab"),
    ("GET", CHUNKED + b"Content-Length: 99\r\n\r\n1\r\na\r\n0\r\n\r\n", 200, b"a"),
    ("GET", CHUNKED + b"\r\n1\r\na\r\n0\r\n\n", 200, b"a"),
    ("HEAD", OK + b"Content-Length: 10\r\n\r\n", 200, b""),
    ("HEAD", CHUNKED + b"\r\n", 200, b""),
    ("GET", b"HTTP/1.1 304 X\r\nContent-Length: 10\r\n\r\n", 304, b""),
    ("GET", b"HTTP/1.1 204 X\r\n\r\n", 204, b""),
    ("GET", b"HTTP/1.1 100 X\r\n\r\nHTTP/1.1 103 X\r\nLink: <a>\r\n\r\n" + reply(b"a"), 200, b"a"),
    ("GET", b"HTTP/1.1 404\nContent-Length: 1\n\na", 404, b"a"),
    (
        "GET",
        b"\r\n" + OK + b"A: b\r\n c\r\nContent-Length: 1\r\nContent-Length: 1\r\n\r\na",
        200,
        b"a",
    ),
    ("GET", reply(b"a", upgrade="h2,h2c", connection="Upgrade, Keep-Alive"), 200, b"a"),
]


def read(methods, pieces):
    found, body, reader = [], bytearray(), None
    for piece in pieces:
        position = 0
        while position < len(piece):
            reader = reader or ReplyReader(methods[len(found)], lambda head: None, body.extend)
            position = reader.feed(piece, position)
            if reader.done:
                found.append((reader.head.status, bytes(body), reader.head.keep_alive))
                reader = body.clear()
    return found


@given(st.lists(st.sampled_from(REPLIES), min_size=1, max_size=6), st.integers(1, 200))
def test_pipelined_replies_keep_their_own_bodies(replies, size):
    stream = b"".join(each[1] for each in replies)
    expected = [(status, body, True) for _, _, status, body in replies]
    for step in (1, size, len(stream)):
        pieces = [stream[start : start + step] for start in range(0, len(stream), step)]
        assert read([each[0] for each in replies], pieces) == expected


@pytest.mark.parametrize(
    "data", [b"HTTP/1.0 200 OK\r\nContent-Length: 0\r\n\r\n", reply(connection="close")]
)
def test_a_connection_that_will_close_is_noticed(data):
    assert read(["GET"], [data]) == [(200, b"", False)]


@pytest.mark.parametrize(
    "data",
    [
        b"SSH-2.0-OpenSSH\r\n",
        b"HTTP/1.1 abc\r\n\r\n",
        b"HTTP/1.1 101 X\r\nUpgrade: x\r\nConnection: upgrade\r\n\r\n",
        OK + b"Content-Length: 1\r\nContent-Length: 2\r\n\r\n",
        OK + b"Content-Length: -1\r\n\r\n",
        CHUNKED + b"\r\nzz\r\n",
        CHUNKED + b"\r\n1\r\nabc\r\n",
    ],
)
def test_malformed_replies_are_refused(data):
    with pytest.raises(MalformedReplyError):
        read(["GET"], [data])


@pytest.mark.parametrize(
    ("start", "endless"),
    [
        (OK + b"A: ", b"a"),
        (b"", b"HTTP/1.1 100 X\r\n\r\n"),
        (b"", b"\r\n"),
        (CHUNKED + b"\r\n0\r\n", b"A: b\r\n"),
    ],
)
def test_endless_overhead_is_refused(start, endless):
    with pytest.raises(OverLimitError):
        read(["GET"], [start, *[endless * 1000] * 100])


def test_a_line_that_is_no_header_is_passed_over():
    data = OK + b"stray\r\n and more\r\nA b: c\r\nContent-Length : 1\r\nstray\n\r\na"
    assert read(["GET"], [data]) == [(200, b"a", True)]
