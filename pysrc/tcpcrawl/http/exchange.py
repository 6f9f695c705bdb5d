"""One request and its reply, whichever version of HTTP carries them."""

import re
from collections.abc import Callable

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.body import BodyWriter, check_size, inflated_start, layers_in, layers_of_transfer
from tcpcrawl.http.messages import HTML_TYPES, Page, Request, media_type
from tcpcrawl.http.reply import Head, MalformedReplyError, OverLimitError
from tcpcrawl.http.sniff import SNIFFED_BYTES, UNKNOWN_TYPES, sniffed_type
from tcpcrawl.shell import Shell

NOT_ANSWERED = Failure(Cause.UNSENT, "not answered")
_WORTH_RESUMING = 64 * 1024  # Bytes that a try must bring, or the next one starts afresh.
_ENDLESS_TYPES = ("multipart/x-mixed-replace", "text/event-stream")
_GZIP_FILES = (".gz", ".tgz", ".svgz")


class EndlessBodyError(Exception):
    pass


REPLY_ERRORS = (EndlessBodyError, MalformedReplyError, OverLimitError)


def failure_for(error: Exception) -> Failure:
    """For one of REPLY_ERRORS, which an Exchange and the ReplyReader raise."""
    causes = {EndlessBodyError: Cause.STREAM, OverLimitError: Cause.OVER_LIMIT}
    return Failure(causes.get(type(error), Cause.CUT), str(error))


class Exchange:
    """It ends with `deliver`, once. A long body that is cut goes to `resend` for the rest."""

    def __init__(
        self,
        request: Request,
        shell: Shell,
        deliver: Callable[[Page], None],
        resend: Callable[["Exchange"], None],
    ) -> None:
        self.request = request
        self._shell = shell
        self._deliver = deliver
        self._resend = resend
        self._head: Head | None = None
        self._start: bytes | None = None  # The first bytes, while they have yet to decide things.
        self._writer: BodyWriter | None = None
        self._may_resume = True
        self._offset = 0  # Where this try takes up the body.
        self.range_headers = ""
        self.wants_body = True

    def on_head(self, head: Head) -> None:
        if self._offset and self._continues_with(head):
            return
        self._head, request = head, self.request
        is_page = (head.status == 200 or request.any_status) and request.method == "GET"
        if not (is_page and request.keep):
            self.wants_body = False
        elif head.length != 0 and (self._lacks_type(head) or self._is_gzip_file(head)):
            self._start = b""
        else:
            self._open_body(head, head.headers.get("content-encoding", ""))

    def on_body(self, data: bytes) -> None:
        if self._writer:
            self._writer.write(data)
        elif self._start is not None:
            self._start += data
            if len(self._start) >= SNIFFED_BYTES:
                self._judge_start(self._start)

    def finish(self) -> None:
        """The reply has ended, or has reached a body that is not wanted."""
        if self._start is not None:
            self._judge_start(self._start)
        head, writer = self._head, self._writer
        assert head
        if writer and head.length is not None and writer.received != head.length:
            raise MalformedReplyError("reply cut short")
        body, source = writer.finish() if writer else None, head.source.decode("latin-1")
        self._deliver(Page(self.request, head.status, head.headers, body, head=source))

    def fail(self, failure: Failure) -> None:
        if failure.cause is Cause.CUT and not self.wants_body:
            self.finish()  # Only a body that nobody wants is missing.
        elif failure.cause in (Cause.CUT, Cause.UNSENT) and self._ask_for_the_rest(failure):
            self._resend(self)
        else:
            if self._writer:
                self._writer.discard()
            self._deliver(Page(self.request, failure=failure))

    def _lacks_type(self, head: Head) -> bool:
        return head.headers.get("content-type", "").lower() in UNKNOWN_TYPES

    def _is_gzip_file(self, head: Head) -> bool:
        url = self.request.url
        return (
            "content-encoding" in head.headers
            and url.path.lower().endswith(_GZIP_FILES)
            and media_type(head.headers, url) not in HTML_TYPES
        )

    def _judge_start(self, start: bytes) -> None:
        head, self._start = self._head, None
        assert head
        layers = layers_in(head.headers.get("content-encoding", ""))
        if layers and self._is_gzip_file(head):
            layers = layers_of_transfer(start, layers)
        if start and self._lacks_type(head):
            is_nosniff = "nosniff" in head.headers.get("x-content-type-options", "").lower()
            kind = sniffed_type(inflated_start(start, layers), is_nosniff)
            # Of text that opens with no tag, a name such as a.html says more.
            by_name = media_type({}, self.request.url) if kind.startswith("text/") else ""
            head.headers["content-type"] = by_name or kind
        self._open_body(head, "gzip " * layers)
        self.on_body(start)

    def _open_body(self, head: Head, coding: str) -> None:
        kind = media_type(head.headers, self.request.url)
        self.wants_body = kind.startswith(self.request.keep)
        if not self.wants_body:
            return
        if kind in _ENDLESS_TYPES and head.length is None:
            raise EndlessBodyError(f"a stream with no end ({kind})")
        check_size(head.length or 0, self.request.max_size)
        self._writer = BodyWriter(self._shell.scratch_name(), coding, self.request.max_size)
        # What a server compresses as it sends need not come out the same twice.
        self._may_resume &= head.status == 200 and (not coding or head.length is not None)

    def _ask_for_the_rest(self, failure: Failure) -> bool:
        """RFC 9110, 13.1.5. With If-Range, a file that has changed is sent whole."""
        if not (self._writer and self._head and self._may_resume):
            return False
        received, headers = self._writer.received, self._head.headers
        validator = headers.get("etag") or headers.get("last-modified")
        if not validator or not validator.isprintable() or validator.startswith("W/"):
            return False
        is_worth_it = failure.cause is Cause.UNSENT or received - self._offset >= _WORTH_RESUMING
        if not is_worth_it or not 0 < received != self._head.length:
            return False
        self._offset = received
        self.range_headers = f"Range: bytes={received}-\r\nIf-Range: {validator}\r\n"
        return True

    def _continues_with(self, head: Head) -> bool:
        """Whether this is the rest of the body. If not, it is the whole of it again."""
        assert self._head and self._writer
        if head.status == 200:
            self._writer.discard()
            self._writer, self._offset, self._may_resume = None, 0, False
            return False
        first = self._head.headers
        is_same = all(
            head.headers.get(name, first.get(name)) == first.get(name)
            for name in ("etag", "last-modified", "content-encoding")
        )
        stated = head.headers.get("content-range", "")
        span = re.fullmatch(rf"bytes {self._offset}-\d+/(\d{{1,18}})", stated)
        if not (
            head.status == 206 and is_same and span and self._head.length in (None, int(span[1]))
        ):
            raise MalformedReplyError("reply cut short, and the rest was not to be had")
        self._head = self._head._replace(length=int(span[1]))
        return True
