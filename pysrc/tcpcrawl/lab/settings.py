"""Reads the text and TOML files that a teacher edits, and names the place of any mistake."""

import codecs
import json
import re
import tomllib
import unicodedata
from collections.abc import Collection, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tcpcrawl.errors import CommandError

FORMAT = 2  # Of every file that the lab stores. A later release reads all earlier formats.
_LARGEST = 5_000_000


def read_bytes(path: Path) -> bytes:
    with path.open("rb") as file:
        content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise CommandError(f"{path} is larger than {_LARGEST // 10**6} MB")
    return content


def unicode_text(content: bytes) -> str:
    """UTF-8, or the UTF-16 that Windows calls Unicode. What is neither comes out as U+FFFD."""
    is_wide = content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    return re.sub(r"\r\n?", "\n", content.decode("utf-16" if is_wide else "utf-8-sig", "replace"))


def text_of(content: bytes, place: object, has_comments: bool = False) -> str:
    """An older charset is refused, since its bytes do not say whether they are Greek or French."""
    text = unicode_text(content)
    for number, line in enumerate(text.split("\n"), 1):
        if re.search("[\ufffd\0]", line.partition("#")[0] if has_comments else line):
            raise CommandError(
                f"{place}: line {number} is not UTF-8 text; save the file as UTF-8 "
                "(in a spreadsheet, as CSV UTF-8)"
            )
    return text


def toml_of(content: bytes, place: object, keys: Collection[str]) -> dict[str, Any]:
    try:
        found = tomllib.loads(text_of(content, place, has_comments=True))
    except ValueError as error:
        raise CommandError(f"{place} is not valid TOML: {error}") from None
    except RecursionError:
        raise CommandError(f"{place} is nested too deeply") from None
    if "\ufffd" in str(found):  # Behind a "#" that starts no comment.
        text_of(content, place)
    check_format(place, {key.lower(): value for key, value in found.items()}.get("format", 1))
    return table(found, ("format", *keys), str(place))


def as_toml(value: object) -> str:
    """Text, a number, true or false, or a list of those: TOML spells them as JSON does."""
    return json.dumps(value, ensure_ascii=False)


def check_format(place: object, found: object) -> None:
    if str(found) not in map(str, range(1, FORMAT + 1)):
        raise CommandError(f"{place} has format {found!r}; this tcpcrawl reads 1 to {FORMAT}")


def table(value: object, keys: Collection[str] | None, place: str) -> dict[str, Any]:
    """A misspelled key is an error, since passing over it would change marks in silence."""
    if not isinstance(value, dict):
        example = f", with keys such as {next(iter(keys))}" if keys else ""
        raise CommandError(f"{place} must be a table{example}")
    known = {known_name(key, keys or value, place): each for key, each in value.items()}
    if len(known) < len(value):
        raise CommandError(f"{place} has a key twice, spelled in two ways")
    return known


def flattened(tables: dict[str, Any], above: str = "") -> Iterator[tuple[str, Any]]:
    """Every value under its dotted key, as in items.depth.rule."""
    for key, value in tables.items():
        if isinstance(value, dict):
            yield from flattened(value, f"{above}{key}.")
        else:
            yield above + key, value


def plain_name(name: str) -> str:
    return re.sub(r"[\s_]+", "-", unicodedata.normalize("NFKC", name).strip().casefold())


def known_name(name: str, names: Collection[str], place: str) -> str:
    if name in names:
        return name
    by_plain = {plain_name(each): each for each in names}
    if plain_name(name) in by_plain:
        return by_plain[plain_name(name)]
    close = get_close_matches(plain_name(name), by_plain, n=1, cutoff=0.5)
    advice = f"did you mean {by_plain[close[0]]!r}?" if close else f"choose from {', '.join(names)}"
    raise CommandError(f"{place}: there is no {name!r}; {advice[:600]}")


def number(value: object, least: float, most: float, place: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise CommandError(f"{place} must be a number from {least:g} to {most:g}, not {value!r}")
    return value


def flag(value: object, place: str) -> bool:
    if not isinstance(value, bool):
        raise CommandError(f"{place} must be true or false, without quotes")
    return value


def sentence(value: object, place: str) -> str:
    """On one line, however it was wrapped."""
    if not isinstance(value, str) or not value.strip():
        raise CommandError(f"{place} is missing, or is not text in quotes")
    return " ".join(value.split())


def strings(value: object, place: str) -> list[str]:
    """One may stand without brackets."""
    return [sentence(each, place) for each in (value if isinstance(value, list) else [value])]
