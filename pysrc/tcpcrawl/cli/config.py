"""tcpcrawl.toml: a command's options, under its table and their long names."""

import os
import tomllib
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable, Iterable, Mapping
from typing import Any

from tcpcrawl.cli.start import text_of
from tcpcrawl.crawl.settings import Settings
from tcpcrawl.errors import UsageError

Readers = Mapping[str, Callable[[Any], object]]  # For the keys that are no options.

# A file that was merely found may be a stranger's. It may set these and no others, so a new
# option is refused until someone has thought about it. --dir is not among them: a results folder
# holds the settings that --resume goes by, and may hold symbolic links.
HARMLESS = """
    quiet verbose engine depth order links include exclude strip-param max-pages max-size sitemap
    no-redirects requisites delay connections window contact timeout explain skeleton warc head body
    recursive internal-only outside-fragments base-url root sitemap-from format output baseline
    fail-on keyword keywords context link-weight context-weight follow-percent seed tag excerpt
    accept reject stopwords svg"""
_ONLY_LOWER = ("connections", "max_size")
_PATHS = ("FILE", "DIR", "OUT", "URL|FILE")
_NOT_IN_A_FILE = ("help", "version", "config", "no-config")


class Config:
    def __init__(self, path: str, is_trusted: bool) -> None:
        self._path = path
        self._folder = os.path.dirname(path)
        self._is_trusted = is_trusted

    def options(
        self, parser: ArgumentParser, table: str, tables: Iterable[str], readers: Readers
    ) -> Namespace:
        """What the table says, checked by the same code as a command line."""
        actions = {
            spelling[2:]: action
            for action in parser._actions
            for spelling in action.option_strings
            if spelling.startswith("--") and spelling[2:] not in _NOT_IN_A_FILE
        }
        options = Namespace()
        for key, value in self._tables(list(tables)).get(table, {}).items():
            try:
                if key in readers:
                    setattr(options, key, readers[key](value))
                elif key in actions:
                    self._set(key, value, actions[key], parser, options)
                else:
                    raise ValueError(f"no such option{_hint(key, [*actions, *readers])}")
            except (ValueError, ArgumentTypeError, UsageError) as error:
                raise UsageError(f"{self._path}: [{table}] {key}: {error}") from None
        return options

    def _tables(self, known: list[str]) -> dict[str, Any]:
        try:
            tables = tomllib.loads(text_of(self._path))
        except (ValueError, RecursionError) as error:
            advice = "; put a pattern in 'single quotes'" if "Unescaped" in str(error) else ""
            raise UsageError(f"{self._path} is not TOML: {error}{advice}") from None
        for name, table in tables.items():
            if not isinstance(table, dict):
                raise UsageError(f"{self._path}: put {name} under a command's table, like [check]")
            if name not in known:
                raise UsageError(f"{self._path}: no command reads [{name}]{_hint(name, known)}")
        return tables

    def _set(
        self, key: str, value: object, action: Action, parser: ArgumentParser, options: Namespace
    ) -> None:
        if action.nargs == 0 and not isinstance(value, bool):
            raise ValueError("give true or false, without quotes")
        if action.nargs == 0 and not value:
            return
        if key not in HARMLESS.split():
            self._need_trust("set this")
        if action.nargs == 0:
            action(parser, options, [])
            return
        for text in _texts_in(value, action):
            typed = self._path_from(text) if action.metavar in _PATHS else text
            parsed: Any = action.type(typed) if callable(action.type) else typed
            if action.choices and parsed not in action.choices:
                raise ValueError(f"{text!r} is not one of {', '.join(action.choices)}")
            if action.dest in _ONLY_LOWER and parsed > Settings._field_defaults[action.dest]:
                self._need_trust("raise this limit")
            action(parser, options, parsed)

    def _path_from(self, text: str) -> str:
        if "://" in text:
            self._need_trust("name a URL here")
        if "://" in text or text == "-":
            return text
        path = os.path.join(self._folder, os.path.expanduser(text))
        below = os.path.relpath(os.path.realpath(path), os.path.realpath(self._folder))
        if below != "." and any(name.startswith(".") for name in below.split("/")):  # Or .git.
            self._need_trust("name a hidden path, or one outside its folder")
        return path

    def _need_trust(self, deed: str) -> None:
        if not self._is_trusted:
            raise ValueError(
                f"a file that was only found may not {deed}; "
                f"if you trust it, give --config {self._path}"
            )


def _texts_in(value: object, action: Action) -> list[str]:
    """As they would be typed, one for each time that the option would be given."""
    items = value if isinstance(value, list) else [value]
    if any(type(item) not in (str, int, float) or "\0" in str(item) for item in items):
        raise ValueError("give a text in quotes, or a number")
    texts = list(map(str, items))
    if action.metavar == "LIST":
        return [",".join(texts)]
    if len(texts) != 1 and type(action).__name__ not in ("_AppendAction", "_ExtendAction"):
        raise ValueError("give one value, not a list")
    return texts


def _hint(name: str, known: list[str]) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name.lower(), known, n=1)
    return f"; did you mean {close[0]}?" if close else ""
