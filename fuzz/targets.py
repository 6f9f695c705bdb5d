"""Each target tries a batch of random cases in an empty folder, and returns how many."""

import os
import re
from contextlib import contextmanager

import h11
import tinycss2

from support.commands import AWKS
from support.soup import PIECES, soup
from support.twins import PAGE_STAGES, assert_script_gives, twin_outputs
from tcpcrawl import urls
from tcpcrawl.engines.rows import Rows
from tcpcrawl.http.messages import Body, Page, Request
from tcpcrawl.http.reply import MalformedReplyError, OverLimitError, ReplyReader
from tcpcrawl.mirror.names import wanted_name
from tcpcrawl.page.css import urls_in_css
from tcpcrawl.page.document import Document
from tcpcrawl.page.links import rows_for
from tcpcrawl.page.places import places_of
from tcpcrawl.page.resolve import UrlRules
from tcpcrawl.page.source import Source
from tcpcrawl.stages.links import links
from tcpcrawl.store.names import Namer, plain_name

BATCH = 1000


def mixed(draw, pieces, most):
    return "".join(draw.choices(pieces, k=draw.randrange(most)))


@contextmanager
def trying(case):
    try:
        yield
    except Exception as error:
        error.add_note(f"The input: {case!r}")
        raise


def tokenizer(draw, folder):
    """Each awk gives the twin's bytes, also from what it remembers of earlier pages."""
    paths = [folder / str(number) for number in range(BATCH)]
    for path in paths:
        path.write_bytes(soup(draw, 40))
    for step in PAGE_STAGES.values():
        assert_script_gives(twin_outputs(step, paths), step, paths, draw.choice(AWKS))
    return BATCH


CSS = [
    *"\"'()\\ \t\n\r\f{}[];,:#é\0",
    *("url(", "URL( ", "u\\72l(", "@import ", "@namespace ", "image-set(", "/*", "*/", "\r\n"),
    *("url(a)", 'url("b")', "'c'", "\\41 ", "\\db01", "\\)", "x", "<!--", "\ufeff", "\U0001f600"),
]


def css(draw, folder):
    """With a new URL in each span, tinycss2 reads those URLs, and the same tokens around them."""

    def kinds(text):
        tokens = tinycss2.parse_component_value_list(text)
        return [token.type for token in tokens if token.type != "error"]

    def bare_urls(tokens):
        for token in tokens:
            if token.type == "url" and token.value.strip()[:1] not in "#":
                yield re.sub("[\ud800-\udfff]", "\ufffd", token.value)
            yield from bare_urls(getattr(token, "content", getattr(token, "arguments", ())))

    for _ in range(BATCH):
        with trying(text := mixed(draw, CSS, 20)):
            spans, edited = urls_in_css(text), text
            # tinycss2 strays from the standard at a backslash before a line break or another.
            strays = re.search(r"\\[\\\r\n\f]|\\$", text)
            if not strays and "@namespace" not in text:
                expected = bare_urls(tinycss2.parse_component_value_list(text))
                assert {span.link for span in spans} >= set(expected)
            for start, end, _ in reversed(spans):
                edited = f"{edited[:start]}new{edited[end:]}"
            assert [each.link for each in urls_in_css(edited)] == ["new"] * len(spans)
            assert strays or kinds(edited) == kinds(text)
    return BATCH


EMBEDDING = [
    *PIECES,
    *(
        '<p style="',
        "<style>",
        "url(",
        ")",
        "&quot;",
        "&#40;",
        "@import '",
        "<img srcset=",
        ", ",
        " 2x",
    ),
    *(
        '<meta http-equiv=refresh content="1;',
        "url=",
        "<base href=",
        "<link rel=icon href=",
        "\udce9",
    ),
    *("<script type=module>", "</script>", 'import "./', "import(`/", "`)", "//", "/*", "${"),
    *("<script type=importmap>", '{"a":"/', "<template>", "</template>", "<img data-srcset="),
]


def places(draw, folder):
    """Every link of a page has a place, and with a new one put there, the page has only that."""

    def links_in(data):
        (folder / "page").write_bytes(data)
        rows = Rows(links(data, *rows_for("browser", False)).decode(errors="replace"))
        headers = {"content-type": "text/html; charset=utf-8"}
        body = Body(f"{folder}/page", len(data), "")
        page = Page(Request(urls.parse("localhost")), 200, headers, body, rows)
        return Document(page, UrlRules(), with_fragments=True)

    for _ in range(BATCH):
        with trying(data := mixed(draw, EMBEDDING, 25).encode(errors="surrogateescape")):
            before = links_in(data)
            found = list(places_of(before.kinds.keys(), before, Source(before.page)))
            assert {each.raw for each in found} == set(before.kinds)
            for each in reversed(found):
                data = data[: each.start] + b"new" * (each.end > each.start) + data[each.end :]
            assert set(links_in(data).kinds) <= {"new", ""}
    return BATCH


PATHS = [
    *"//////..?&=\\:* ",
    *(
        "a",
        "A",
        "index.html",
        ".html",
        "%2F",
        "%2e",
        "%00",
        "%FF",
        "%C3%A9",
        "é",
        "%25",
        "%0A",
        "%3F",
    ),
    *("x" * 250, "é" * 130, ".tcpcrawl", "%20"),
]


def names(draw, folder):
    """Every URL gets a file of its own, inside the folder."""
    found = (urls.parse(f"http://host/{mixed(draw, PATHS, 9)}") for _ in range(BATCH // 5))
    is_mirror, given = draw.random() < 0.5, {}
    namer = Namer(str(folder), [], is_shared=is_mirror)
    for url in {url.key: url for url in found}.values():
        with trying(url):
            kind = draw.choice(["text/html", "text/css", "image/png", ""])
            parts = (
                wanted_name(url, kind, "host/")
                if is_mirror
                else plain_name(url, kind == "text/html")
            )
            name = namer.name(parts, url.key)
            assert os.path.realpath(folder / name) == f"{folder}/{name}" and name.isprintable()
            assert not (is_mirror and re.search(r'[<>:"\\|?*]|[ .](/|$)', name))
            with open(folder / name, "x") as file:
                file.write(url.key)
            given[name] = url.key
    assert {name: (folder / name).read_text() for name in given} == given
    return BATCH // 5


HEADS = [
    *(
        "Content-Length: 3\r\n",
        "Content-Length: 0\r\n",
        "Transfer-Encoding: chunked\r\n",
        "A: b\r\n",
    ),
    *(
        "Connection: close\r\n",
        " folded\r\n",
        "A: b\n",
        "Content-Length: 3 \r\n",
        "content-length: 4\r\n",
    ),
]
BODIES = [
    "abc",
    "3\r\nabc\r\n",
    "0\r\n\r\n",
    "0\r\n",
    "\r\n",
    "\n",
    "2;x\r\n\r\n\r\n",
    "T: 1\r\n",
    "1\r\n\n\r\n",
]


def framing(draw, folder):
    """However the bytes are cut, the same replies come out. h11 reads the first alike."""
    for _ in range(BATCH):
        replies = (
            f"HTTP/1.1 {draw.choice([100, 200, 200, 200, 204, 304, 404])} X\r\n"
            f"{mixed(draw, HEADS, 4)}\r\n{mixed(draw, BODIES, 4)}"
            for _ in range(3)
        )
        stream = bytearray("".join(replies).encode())
        for _ in range(draw.choice([0, 0, 1, 3])):
            stream[draw.randrange(len(stream))] = draw.choice(b"\r\n :0f-\0\xb2\xff")
        method = draw.choice(["GET", "GET", "HEAD"])
        with trying((method, stream := bytes(stream))):
            whole = _ours(method, stream, len(stream))
            assert _ours(method, stream, draw.randrange(1, 9)) == whole
            if whole and (theirs := _h11s(method, stream)):
                assert whole[0] == theirs
    return BATCH


def _ours(method, stream, size):
    found, body, reader = [], bytearray(), None
    try:
        for piece in (stream[start : start + size] for start in range(0, len(stream), size)):
            position = 0
            while position < len(piece):
                reader = reader or ReplyReader(method, lambda head: None, body.extend)
                position = reader.feed(piece, position)
                if reader.done:
                    found.append((reader.head.status, bytes(body)))
                    if not reader.head.keep_alive:
                        return found
                    reader = body.clear()
    except (MalformedReplyError, OverLimitError):
        pass
    return found


def _h11s(method, stream):
    client, body = h11.Connection(h11.CLIENT), b""
    client.send(h11.Request(method=method, target="/", headers=[("Host", "host")]))
    client.receive_data(stream)
    try:
        while (event := client.next_event()) is not h11.NEED_DATA:
            if isinstance(event, h11.Response):
                status = event.status_code
            elif isinstance(event, h11.Data):
                body += event.data
            elif isinstance(event, h11.EndOfMessage):
                return status, body
    except h11.RemoteProtocolError:
        pass
    return None


TARGETS = {each.__name__: each for each in (tokenizer, css, places, names, framing)}
