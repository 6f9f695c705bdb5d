"""--warc: a Fetcher that records each exchange of another one."""

import os
import re
from typing import Any, BinaryIO

from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from tcpcrawl import __version__
from tcpcrawl.crawl.settings import Secrets
from tcpcrawl.http.messages import Fetcher, Page, Request
from tcpcrawl.report.narrator import SECRET_HEADERS
from tcpcrawl.urls import Url

_FRAMING = ("content-length", "content-encoding", "transfer-encoding")  # Bodies are kept decoded.


class _Head(StatusAndHeaders):  # type: ignore[misc]
    """Writes the bytes that came. warcio would take each for a character, and escape its UTF-8."""

    def to_ascii_bytes(self, filter_func: object = None) -> bytes:
        return bytes(self.to_bytes(filter_func, encoding="latin-1"))


class Recorder:
    def __init__(self, fetcher: Fetcher, file: BinaryIO, name: str, secrets: Secrets) -> None:
        self._fetcher = fetcher
        self._secret = {*SECRET_HEADERS, *(name.lower() for name, _ in secrets.headers)}
        self._recorded: set[str] = set()
        self._wants_any_body: set[Url] = set()
        self._writer = WARCWriter(file, gzip=name.lower().endswith(".gz"))
        about = {"software": f"tcpcrawl/{__version__}", "format": "WARC File Format 1.0"}
        self._writer.write_record(self._writer.create_warcinfo_record(None, about))

    def has_room(self, request: Request) -> bool:
        return self._fetcher.has_room(request)

    def awaits_replies(self) -> bool:
        return self._fetcher.awaits_replies()

    def warm_up(self, url: Url) -> None:
        self._fetcher.warm_up(url)

    def submit(self, ticket: int, request: Request) -> None:
        if request.any_status:
            self._wants_any_body.add(request.url)
        self._fetcher.submit(ticket, request._replace(any_status=True))

    def extract(self, ticket: int, page: Page) -> None:
        """A copy from an earlier run goes in too, so that the archive is whole by itself."""
        url = str(page.request.url)
        if page.body and url not in self._recorded:
            self._recorded.add(url)
            with open(page.body.path, "rb") as body:
                kind = page.header("content-type")
                self._writer.write_record(
                    self._writer.create_warc_record(url, "resource", body, page.body.size, kind)
                )
        self._fetcher.extract(ticket, page._replace(head=""))

    def poll(self, timeout: float) -> list[tuple[int, Page]]:
        ready = self._fetcher.poll(timeout)
        return [(ticket, self._record(page) if page.head else page) for ticket, page in ready]

    def _record(self, page: Page) -> Page:
        request, url, size = page.request, page.request.url, page.body.size if page.body else 0
        status_line, _, lines = page.head.partition("\n")
        protocol, _, status = status_line.strip(" \r").partition(" ")
        received = self._fields(lines)
        if page.body:
            received = [field for field in received if field[0].lower() not in _FRAMING]
            received.append(("Content-Length", str(size)))
        sent = self._fields(f"Host: {url.host}\r\n{request.headers}")
        with open(page.body.path if page.body else os.devnull, "rb") as body:
            self._writer.write_request_response_pair(
                self._made(url, "request", f"{url.target} HTTP/1.1", sent, request.method),
                self._made(url, "response", status, received, protocol, payload=body, length=size),
            )
        if page.status == 200 and page.body:
            self._recorded.add(str(url))
        elif page.body and url not in self._wants_any_body:  # Nobody else asked for it.
            os.unlink(page.body.path)
            return page._replace(body=None)
        return page

    def _made(
        self, url: Url, kind: str, line: str, fields: list[tuple[str, str]], first: str, **body: Any
    ) -> Any:
        head = _Head(line, fields, protocol=first)
        return self._writer.create_warc_record(str(url), kind, http_headers=head, **body)

    def _fields(self, lines: str) -> list[tuple[str, str]]:
        found = re.findall(r"(?m)^([!-9;-~]+):[ \t]*((?:.*\n(?=[ \t]))*.*?)\r?$", lines)
        return [(name, value) for name, value in found if name.lower() not in self._secret]
