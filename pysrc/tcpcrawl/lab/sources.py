"""Finds the submissions in what the teacher names: folders, archives, and Moodle's zip of all."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import archives
from tcpcrawl.wording import printable

# Moodle gives each student a folder, or puts the same words in front of each file's name.
_MOODLE = re.compile(r"(?:[^/]+/)??([^/]*_\d+)_assignsubmission_[a-z]+(?:_?/|_|$)")


class Source(NamedTuple):
    name: str
    path: Path
    participant: str = ""  # Moodle's NAME_NUMBER.
    is_shared: bool = False  # The path holds the whole class.

    def own_entries(self, entries: Iterable[archives.Entry]) -> Iterator[archives.Entry]:
        for entry in entries:
            if not self.is_shared:
                yield entry
            elif (found := _MOODLE.match(entry.path)) and found[1] == self.participant:
                yield entry._replace(path=entry.path[found.end() :])


def find_sources(paths: Iterable[Path], leave_out: Iterable[Path]) -> list[Source]:
    """`leave_out` is the teacher's own files, which a `*` may have caught."""
    unique = set(map(os.path.abspath, paths)) - set(map(os.path.abspath, leave_out))
    sources = [source for path in sorted(unique) for source in _sources_in(Path(path))]
    if not sources:
        raise CommandError("nothing to grade: the results folder and the lab are no submissions")
    for name, times in Counter(source.name.casefold() for source in sources).items():
        if times > 1:
            twins = [str(each.path) for each in sources if each.name.casefold() == name]
            raise CommandError(f"{' and '.join(twins[:2])} would share a name; rename one of them")
    return sources


def _sources_in(path: Path) -> list[Source]:
    if not path.exists():
        raise CommandError(f"no such file or folder: {path}")
    if found := _MOODLE.match(path.name):
        return [Source(_as_name(found[1]), path, found[1])]
    participants = _participants_in(path)
    if participants:
        return [Source(_as_name(each), path, each, is_shared=True) for each in participants]
    ending = next((each for each in archives.ENDINGS if path.name.lower().endswith(each)), "")
    return [Source(_as_name(path.name[: len(path.name) - len(ending)]), path)]


def _participants_in(path: Path) -> list[str]:
    """None if it is one student's work, which may well hold a folder named by Moodle."""
    with suppress(archives.UnreadableError):  # It is reported when its turn comes.
        if path.is_dir():
            names = [name for name in _listing(path) if not archives.is_ignored(name)]
        else:
            with archives.opened(path) as entries:
                names = [each.path for each in entries if not archives.is_ignored(each.path)]
        matches = [found[1] for found in map(_MOODLE.match, names) if found]
        if len(set(matches)) > 1 or 0 < len(matches) == len(names):
            return sorted(set(matches))
    return []


def _listing(folder: Path) -> list[str]:
    return os.listdir(folder) if os.access(folder, os.R_OK) else []


def _as_name(text: str) -> str:
    """Fit to name a folder, and to be shown."""
    name = printable(text).strip().encode()[-200:].decode(errors="ignore")
    return re.sub(r"^\.|^$", "_", name)
