"""Reads a student's request, and says what is wrong with it. No I/O."""

import posixpath
import re
from dataclasses import dataclass
from urllib.parse import unquote

from tcpcrawl.wording import with_escapes


@dataclass
class Request:
    line: str
    method: str = ""
    target: str = ""  # As it was sent.
    path: str = ""
    problem: str = ""
    is_finished: bool = True
    has_bare_line_feeds: bool = False
    asks_to_keep_alive: bool = False
    status: int = 0  # 0 until it is answered.
    is_cut_short: bool = False  # The client hung up with part of the reply unread.
    was_waited_on: bool = False  # The client waited for a kept-alive connection to close.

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
        request.method, request.target, version = line.split()
        request.path = _path_of(request.target)
        says_close = re.search(rb"(?im)^connection:.*close", head)
        request.asks_to_keep_alive = version == "HTTP/1.1" and not says_close
    return request


def make_sense_of(request: Request) -> None:
    """Give a malformed request the method and the path that its writer meant."""
    found = re.search(r"(?i)(GET|HEAD)\s*((?!HTTP/)[^\s\\]*)", request.line)
    if found and not request.method:
        request.method, request.target = found[1].upper(), found[2]
        request.path = _path_of(re.sub(r"^[^/]*\.test\b", "", request.target))


def unfinished(received: bytes) -> Request:
    line = received.decode("latin-1").strip().partition("\n")[0].rstrip()
    request = Request(_shown(line), is_finished=False)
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
