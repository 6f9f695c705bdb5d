"""Reads the TOML files that a teacher edits, and names the place of any mistake in them."""

import tomllib
from collections.abc import Collection
from difflib import get_close_matches
from pathlib import Path
from typing import Any

from tcpcrawl.errors import CommandError
from tcpcrawl.stages.decode import as_typed

FORMAT = 1  # Of every file that the lab stores. A later release reads all earlier formats.
_LARGEST = 5_000_000


def read_text(path: Path) -> str:
    with path.open("rb") as file:
        content = file.read(_LARGEST + 1)
    if len(content) > _LARGEST:
        raise CommandError(f"{path} is larger than {_LARGEST // 10**6} MB")
    return as_typed(content).replace("\r\n", "\n").replace("\r", "\n")


def read_toml(path: Path, keys: Collection[str]) -> dict[str, Any]:
    try:
        content = tomllib.loads(read_text(path))
    except ValueError as error:
        raise CommandError(f"{path} is not valid TOML: {error}") from None
    except RecursionError:
        raise CommandError(f"{path} is nested too deeply") from None
    check_format(path, {key.lower(): value for key, value in content.items()}.get("format", 1))
    return table(content, ("format", *keys), str(path))


def check_format(path: Path, found: object) -> None:
    if str(found) != str(FORMAT):
        raise CommandError(f"{path} has format {found!r}; this tcpcrawl reads format {FORMAT}")


def table(value: object, keys: Collection[str], place: str) -> dict[str, Any]:
    """A misspelled key is an error, since passing over it would change marks in silence."""
    if not isinstance(value, dict):
        raise CommandError(f"{place} must be a table, with keys such as {next(iter(keys))}")
    known = {known_name(key, keys, place): each for key, each in value.items()}
    if len(known) < len(value):
        raise CommandError(f"{place} has a key twice, spelled in two ways")
    return known


def known_name(name: str, names: Collection[str], place: str) -> str:
    def plain(text: str) -> str:
        return text.strip().casefold().replace("_", "-")

    by_plain = {plain(each): each for each in names}
    if name in names or plain(name) in by_plain:
        return name if name in names else by_plain[plain(name)]
    close = get_close_matches(plain(name), by_plain, n=1, cutoff=0.5)
    advice = f"did you mean {by_plain[close[0]]!r}?" if close else f"choose from {', '.join(names)}"
    raise CommandError(f"{place}: there is no {name!r}; {advice[:600]}")


def number(value: object, least: float, most: float, place: str) -> float:
    if isinstance(value, bool) or not isinstance(value, int | float) or not least <= value <= most:
        raise CommandError(f"{place} must be a number from {least:g} to {most:g}, not {value!r}")
    return value
