"""Small helpers for text that goes to a person."""

import re

# Control characters, the marks that turn text around, and bytes that are not UTF-8.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\udc80-\udcff]")


def printable(text: str) -> str:
    """Text from a page or a server, escaped so that it cannot drive a terminal or forge a line."""
    if text.isprintable():
        return text
    return _UNPRINTABLE.sub(percent_escaped, text)


def percent_escaped(found: re.Match[str]) -> str:
    return "%" + found[0].encode(errors="surrogateescape").hex("%").upper()


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def size_in_words(size: float) -> str:
    for unit, factor in (("GB", 1e9), ("MB", 1e6), ("kB", 1e3)):
        if size >= factor:
            return f"{size / factor:.1f} {unit}"
    return counted(round(size), "byte")


def shell_word(text: str) -> str:
    """Quoted so that bash reads it back as this very text, and a terminal shows it safely."""
    if re.fullmatch(r"[\w./:@%+,=-]+", text):
        return text
    if text.isprintable() and "'" not in text:
        return f"'{text}'"
    return "$'" + with_escapes(text.encode(errors="surrogateescape")).replace("'", "\\'") + "'"


def with_escapes(data: bytes) -> str:
    r"""Every byte made visible, with \r, \n and \xff as bash and Python write them."""
    return data.decode("latin-1").encode("unicode_escape").decode()
