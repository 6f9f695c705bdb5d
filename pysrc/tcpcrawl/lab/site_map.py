"""What a right answer must find on a folder of pages, what it may find, and where each thing is."""

import re
from collections import Counter, deque
from functools import partial
from html.parser import HTMLParser
from operator import itemgetter
from pathlib import Path
from typing import NamedTuple
from urllib.parse import unquote, urljoin, urlsplit

from tcpcrawl.errors import CommandError
from tcpcrawl.lab.items.walking import plain_path
from tcpcrawl.lab.server import reply_from_folder

_MOST_PAGES = 300
_MOST_BYTES = 20_000_000
_LINK_TAGS = {("a", "href"), ("link", "href"), ("script", "src")}
_INLINE = {"a", "b", "i", "u", "em", "strong", "span", "code", "tt", "sub", "sup", "small", "wbr"}
_ANY_LINK = re.compile(r"""(?i)\b(?:href|src)\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]+))""")


class Place(NamedTuple):
    file: str
    line: int
    text: str


class Link(NamedTuple):
    value: str
    place: Place
    tag: str  # Empty where the lab leaves it open whether this is a link, as in a comment.
    is_split: bool = False  # Over lines.


class SitePage(HTMLParser):
    def __init__(self, file: str, content: bytes) -> None:
        super().__init__(convert_charrefs=False)
        self.file, self.content, self.source = file, content, content.decode(errors="replace")
        self._lines = self.source.split("\n")
        self.links: list[Link] = []
        self.text: list[
            tuple[int, str]
        ] = []  # Of the body, with the line on which each piece starts.
        self.open_text = ""  # What a tokenizer may or may not count.
        self.open_markup = ""  # Scripts and comments, in which a crawler may or may not see links.
        self._is_in_body = False
        self.feed(self.source)
        known = {link.value for link in self.links}
        for found in _ANY_LINK.finditer(self.source):
            if (value := _joined("".join(found.groups("")))) not in known:
                self.links.append(
                    Link(value, self.place(self.source.count("\n", 0, found.start()) + 1), "")
                )

    def place(self, line: int, near: str = "") -> Place:
        text = self._lines[line - 1].strip()
        start = max(text.lower().find(near.lower()) - 60, 0)
        return Place(self.file, line, text[start : start + 160])

    @property
    def has_body(self) -> bool:
        """If not, the lab does not say what its text is."""
        return bool(re.search(r"(?s)<body\b.*</body>", self.source))

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        raw = self.get_starttag_text() or ""
        self._is_in_body |= tag == "body"
        self._add_text("\0" if tag in _INLINE else " ")
        self.open_text += f" {raw.partition('>')[2]} "  # After a > in a value.
        for name in (name for name, _ in attrs if (tag, name) in _LINK_TAGS):
            # Capitals, no quotes, a blank, an escape or a query are beyond the lab's rules.
            found = re.search(rf"""^<{tag}\s(?:[^>]*?\s)?{name}=(["'])([^"'&?%>]*)\1""", raw)
            if found and " " not in (value := _joined(found[2])) and value.isascii():
                line = self.getpos()[0] + raw.count("\n", 0, found.start(2))
                self.links.append(Link(value, self.place(line, value), tag, "\n" in raw))

    def handle_endtag(self, tag: str) -> None:
        self._add_text("\0" if tag in _INLINE else " ")
        self._is_in_body &= tag != "body"

    def handle_data(self, data: str) -> None:
        self.open_markup += "".join(data.split()) * bool(self.cdata_elem)
        if self.cdata_elem and self._is_in_body:
            self.open_text += f" {data} "
        else:
            self._add_text(data)

    def handle_comment(self, data: str) -> None:
        self.open_markup += "".join(data.split())
        self._add_text("\0")

    def handle_entityref(self, name: str) -> None:
        is_whole = f"&{name};" in self._lines[self.getpos()[0] - 1]
        self._add_text("\0" if is_whole else f"\0{name}")

    def handle_charref(self, name: str) -> None:
        self._add_text("\0")

    def parse_marked_section(self, i: int, report: bool = True) -> int:
        return self.parse_bogus_comment(i)  # As a browser does. Python's own can raise.

    def _add_text(self, text: str) -> None:
        if self._is_in_body:
            self.text.append((self.getpos()[0], text))

    def words(self) -> tuple[Counter[str], str]:
        """Those that every right tokenizer counts, and the letters of which others may come."""
        sure: Counter[str] = Counter()
        unsure = self.open_text.split()
        for chunk in "".join(text for _, text in self.text).lower().split():
            # NUL stands where words may be split or joined, as at <b> or &nbsp;.
            if found := re.fullmatch(r"""[\0("]*([a-z]+)[\0)".,:;!?]*""", chunk):
                sure[found[1]] += 1
            else:
                unsure.append(chunk)
        return sure, " ".join(re.sub(r"[\W\d_]", "", chunk.lower()) for chunk in unsure)

    def place_of_word(self, word: str) -> Place | None:
        """In the text if it is there, and else wherever its letters stand."""
        whole = re.compile(rf"(?i)(?<![a-z]){re.escape(word)}(?![a-z])")
        for line, text in self.text:
            if found := whole.search(text):
                return self.place(line + text.count("\n", 0, found.start()), word)
        found = whole.search(self.source) or re.search(
            "(?i)" + r"(?:<[^>]*>|\W)*?".join(map(re.escape, word[:40])), self.source
        )
        return (
            self.place(self.source.count("\n", 0, found.start()) + 1, found[0]) if found else None
        )


def _joined(value: str) -> str:
    return re.sub(r"\s*\n\s*", "", value).strip()


def file_of(path: str) -> str:
    return path + "index.html" * (not path or path.endswith("/"))


class Reached(NamedTuple):
    depth: int
    link: Link | None  # The first that leads there.


class SiteMap:
    """What a breadth-first crawl finds. Paths are as `plain_path` gives them."""

    def __init__(self, folder: Path, host: str, depth: int) -> None:
        self.reply = partial(reply_from_folder, folder.resolve())
        self._host, self.depth = host, depth
        self.pages: dict[str, SitePage] = {}
        self.needed = self._walk(is_strict=True)
        self.allowed = self._walk(is_strict=False)

    def allows(self, path: str) -> bool:
        name = "".join(path.rpartition("/")[2].split())
        is_open = name and any(name in page.open_markup for page in self.pages.values())
        return path in self.allowed or path == "robots.txt" or bool(is_open)

    def link_behind(self, request_line: str) -> Place | None:
        """The link that a wrong request was most likely made of."""
        links = [link for page in self.pages.values() for link in page.links]
        fitting = [each for each in links if (each.value.strip("./") or "\n") in request_line]
        return max(fitting, key=lambda each: len(each.value)).place if fitting else None

    def _walk(self, is_strict: bool) -> dict[str, Reached]:
        found = {"": Reached(0, None)}
        queue, size = deque([""]), 0
        while queue:
            path = queue.popleft()
            reply, depth = self.reply(f"/{path}"), found[path].depth
            size += len(reply.body) * reply.type.startswith("text/")
            if (is_strict and len(found) > _MOST_PAGES) or size > _MOST_BYTES:
                raise CommandError(
                    f"more than {_MOST_PAGES} pages or {_MOST_BYTES // 10**6} MB lie within depth "
                    f"{self.depth}; give a smaller --depth"
                )
            if reply.location and not is_strict:  # A folder, linked without its slash.
                found[f"{path}/"] = min(
                    found.get(f"{path}/", found[path]), found[path], key=itemgetter(0)
                )
                queue.appendleft(f"{path}/")
            elif reply.status == 200 and reply.type == "text/html":
                if path not in self.pages:
                    self.pages[path] = SitePage(file_of(path), reply.body)
                for link in self.pages[path].links if depth < self.depth else ():
                    target = self._target_of(link.value, path)
                    if (link.tag or not is_strict) and target is not None and target not in found:
                        found[target] = Reached(depth + 1, link)
                        queue.append(target)
        return found

    def _target_of(self, link: str, page: str) -> str | None:
        """None if it is on another site."""
        try:
            url = urlsplit(urljoin(f"http://{self._host}/{page}", link))
        except ValueError:
            return None
        is_ours = (url.scheme, url.netloc) == ("http", self._host)
        return plain_path(re.sub("//+", "/", unquote(url.path))) if is_ours else None
