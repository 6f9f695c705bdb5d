"""`crawler --explain`: tells a crawl as it happens, in lines that a student could type."""

from collections.abc import Iterable, Mapping
from itertools import islice

from tcpcrawl.report.console import Console
from tcpcrawl.stages.route import Route
from tcpcrawl.urls import Target, Url
from tcpcrawl.wording import counted, shell_word, with_escapes

SECRET_HEADERS = ("authorization", "proxy-authorization", "cookie", "set-cookie")
_MOST_QUEUED = 20


class Narrator:
    def __init__(self, console: Console, secret_headers: Iterable[str]) -> None:
        self._say = console.say
        self._secret = {name.lower().encode() for name in (*SECRET_HEADERS, *secret_headers)}
        self._depth: int | None = None

    def on_visit(self, url: Url, depth: int, waiting: Iterable[Url]) -> None:
        if depth != self._depth:
            self._depth = depth
            queue = [url, *waiting]
            self._say("")
            self._say(f"=== Depth {depth}. The queue holds {counted(len(queue), 'URL')}:")
            for each in islice(queue, _MOST_QUEUED):
                self._say(f"    {each}")
            if len(queue) > _MOST_QUEUED:
                self._say(f"    and {len(queue) - _MOST_QUEUED:,} more")
        self._say("")
        self._say(f"--- {url}")

    def on_connect(self, route: Route) -> None:
        self._say(f"$ exec 5<>/dev/tcp/{route.address}/{route.port}")

    def on_tls(self, route: Route, server_name: str, destination: str | None) -> None:
        """`destination` is what a proxy at `route` is asked to connect to."""
        address = f"[{route.address}]" if ":" in route.address else route.address
        peer = f"{address}:{route.port}"
        way = ["-proxy", peer, "-connect", destination] if destination else ["-connect", peer]
        options = " ".join(map(shell_word, [*way, "-servername", server_name]))
        self._say("# tcpcrawl speaks TLS over that descriptor. At a prompt, let openssl do it:")
        self._say(f"$ exec 5> >(openssl s_client -quiet {options})")

    def on_http2(self) -> None:
        self._say("# The server offers HTTP/2, so the heads below travel as binary frames.")

    def on_request(self, request: bytes) -> None:
        self._say("$ printf %s \\")
        for line in self._lines_of(request):
            self._say(f"    {shell_word(line.decode(errors='surrogateescape'))} \\")
        self._say("    >&5")

    def on_reply(self, head: bytes) -> None:
        for line in self._lines_of(head):
            self._say(f"< {with_escapes(line)}")

    def on_links(self, links: Mapping[str, Target], objections: Iterable[str | None]) -> None:
        queued = set()
        for (raw, link), objection in zip(links.items(), objections, strict=True):
            if not objection and isinstance(link, Url):
                objection = "already seen" if link.key in queued else None
                queued.add(link.key)
            resolved = f" -> {link}" if isinstance(link, Url) else ""
            ruling = f"not followed: {objection}" if objection else "followed: joins the queue"
            self._say(f'  link "{raw}"{resolved}  ({ruling})')

    def _lines_of(self, head: bytes) -> list[bytes]:
        lines, is_secret = [], False
        for line in head.splitlines(keepends=True):
            if line[:1] in b" \t" and is_secret:  # The rest of a folded header.
                continue
            name = line.partition(b":")[0]
            is_secret = name.lower() in self._secret
            lines.append(name + b": (hidden)\r\n" if is_secret else line)
        return lines
