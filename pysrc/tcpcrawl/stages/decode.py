"""Turns a page into UTF-8 without NUL. Both engines use this: sed and awk know no charsets."""

import re
from collections.abc import Callable
from functools import lru_cache


@lru_cache(maxsize=64)
def type_in(content_type: str) -> str:
    """The media type alone. Of repeated headers, the last counts."""
    return content_type.rpartition("\n")[2].partition(";")[0].strip().lower()


@lru_cache(maxsize=64)
def charset_in(content_type: str) -> str | None:
    found = "=" in content_type and re.search(
        r"""charset\s*=\s*["']?([\w.:-]+)""", content_type, re.IGNORECASE
    )
    return found[1] if found else None


def charset_of(page: bytes, http_charset: str | None = None) -> str:
    """The charset a browser would use: by byte order mark, HTTP header, meta tag or content."""
    import turbohtml  # Slow to load, and a page of plain ASCII never needs it.

    return declared_charset(page, http_charset) or str(turbohtml.parse(page).encoding)


def declared_charset(page: bytes, http_charset: str | None = None) -> str | None:
    """A page nearly always says it at the top, which spares parsing the rest."""
    import webencodings

    if http_charset and webencodings.lookup(http_charset):
        return _charset_at(page[:3], http_charset)  # Only a byte order mark outranks it.
    return _charset_at(page[:1024], None)


@lru_cache(maxsize=64)
def _charset_at(start: bytes, http_charset: str | None) -> str | None:
    import turbohtml

    document = turbohtml.parse(start, encoding=http_charset)
    return str(document.encoding) if document.encoding_confidence == "certain" else None


def to_text(data: bytes, charset: str) -> str:
    import turbohtml.detect  # noqa: F401  Registers the codecs that browsers use.

    return data.decode(f"whatwg-{charset}")


def has_ascii_markup(page: bytes) -> bool:
    """Whether the byte "<" is always a "<". UTF-16 is full of NUL, and ISO-2022-JP of ESC."""
    return b"\0" not in page and b"\x1b" not in page


def decode(page: bytes, http_charset: str | None = None) -> bytes:
    """Usage: decode [HTTP-CHARSET] < page
    Writes the page in UTF-8, without NUL. Stray bytes in UTF-8 are left for `fold` to split at.
    """
    if page.isascii() and has_ascii_markup(page):
        return page
    charset = charset_of(page, http_charset)
    if charset != "UTF-8":
        page = to_text(page, charset).encode()
    return page.replace(b"\0", b"")


def as_typed(content: bytes) -> str:
    """The text of a file that a person saved, in whatever charset their editor chose."""
    return decode(content).decode("utf-8-sig", "replace")


def decoded_file(path: str, http_charset: str | None, store: Callable[[bytes], str]) -> str:
    """The name of a file with the decoded page: its own if it will do, or one made by `store`."""
    with open(path, "rb", buffering=0) as file:
        page = file.read()
    decoded = decode(page, http_charset)
    return path if decoded is page else store(decoded)
