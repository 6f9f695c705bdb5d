"""Reads a student's request, and says what is wrong with it. No I/O."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import unquote

from tcpcrawl.wording import with_escapes

BARE_LINE_FEEDS = (
    r"Request lines end in \n alone. This server takes that, but today's Apache answers 400: "
    r"end each line with \r\n."
)


@dataclass
class Request:
    line: str
    method: str = ""
    path: str = ""
    problem: str = ""
    has_bare_line_feeds: bool = False
    status: int = 0  # 0 until it is answered.
    is_cut_short: bool = False  # The client hung up with part of the reply unread.

    def __str__(self) -> str:
        remark = self.problem or ("reply not read to its end" if self.is_cut_short else "")
        return f"{self.line} -> {self.status or 'no answer'}{remark and f' ({remark})'}"


def head_in(received: bytes) -> bytes | None:
    """The request up to its empty line, once that has arrived."""
    found = re.match(rb"[\r\n]*+(.*?\n)\r?\n", received, re.DOTALL)
    return found[0].lstrip(b"\r\n") if found else None


def parse(head: bytes) -> Request:
    line, *headers = re.split(r"\r?\n", head.decode("latin-1").rstrip("\r\n"))
    request = Request(_shown(line), has_bare_line_feeds=bool(re.search(rb"(?<!\r)\n", head)))
    request.problem = _line_problem(line) or _header_problem(line, headers)
    if not request.problem:
        request.method, target, _ = line.split()
        request.path = _path_of(target)
    return request


def unfinished(received: bytes) -> Request:
    request = Request(_shown(received.decode("latin-1").strip().partition("\n")[0].rstrip()))
    if rb"\r\n" in received or rb"\n" in received:
        request.problem = "it holds backslashes in place of line breaks: use printf, not echo"
    else:
        request.problem = r"it never ended: send an empty line, \r\n, after the last header"
    return request


def _line_problem(line: str) -> str:
    words = line.split()
    if "\r" in line:
        return r"the first line holds a stray \r, perhaps from a link in a page with CRLF"
    if len(words) != 3:
        return "the first line must be three words, as in GET /index.html HTTP/1.1"
    method, target, version = words
    if method not in ("GET", "HEAD"):
        return "the method must be GET or HEAD, in capitals"
    if not re.match("/|http://", target):
        return "the path must start with /, and the host belongs in the Host header"
    if version not in ("HTTP/1.0", "HTTP/1.1"):
        return "the version must be HTTP/1.1 or HTTP/1.0"
    return ""


def _header_problem(line: str, headers: list[str]) -> str:
    for header in headers:
        if not re.match(r"[\w-]+:", header):
            return f"a header must read 'Name: value', and '{_shown(header)}' does not"
    hosts = [header[5:].strip() for header in headers if header.lower().startswith("host:")]
    if line.endswith("1.1") and not any(hosts):
        return "HTTP/1.1 needs a Host header"
    if any("/" in host for host in hosts):
        return "the Host header takes HOST or HOST:PORT, with no scheme or path"
    return ""


def _path_of(target: str) -> str:
    """Without query, escapes, dot segments and doubled slashes, as Apache reads it."""
    path = unquote(re.sub(r"^http://[^/]*|[?#].*", "", target))
    clean = posixpath.normpath("/" + path.lstrip("/"))
    return clean.rstrip("/") + "/" if path.endswith(("/", "/.", "/..")) else clean


def _shown(text: str) -> str:
    return with_escapes(text[:200].encode("latin-1"))
