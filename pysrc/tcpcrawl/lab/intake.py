"""Finds each student's work in what the teacher names, and says whatever it had to guess."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import NamedTuple

import sh

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import archives
from tcpcrawl.lab.submission import VERSION, HandIn, program_pattern
from tcpcrawl.lab.wording import PROGRAMS
from tcpcrawl.wording import counted, printable

# Moodle gives each student a folder, or puts the same words in front of each file's name.
_MOODLE = re.compile(r"(?P<who>[^/]*_\d+)_assignsubmission_[a-z]+(?:_?/|_|$)")
# Canvas writes NAME_LATE_USER_FILE_ in front, and anon_CODE for NAME and USER if it hides them.
_CANVAS = re.compile(
    r"(?:(?P<name>[^/. ]*?)_)??(?P<late>LATE_|late_)?(?P<user>\d+|anon_[^\W_]+)_"
    r"(?:\d+_|(?=(?:text|link)\.html$))"
)
_PACKED = (*archives.ENDINGS, ".rar", ".7z", ".gz", ".bz2", ".xz")
_SURELY_A_CLASS = 3  # Folders with the same script. Two may be one student's two tries.


class Intake(NamedTuple):
    hand_ins: list[HandIn]
    remarks: list[str]


def find_hand_ins(
    paths: Iterable[Path],
    leave_out: Iterable[Path],
    names: Mapping[str, str],
    are_single: bool = False,
) -> Intake:
    """`leave_out` is the teacher's own files. If `are_single`, no path is taken for a class."""
    own = {Path(os.path.abspath(path)) for path in leave_out}
    unique = sorted({Path(os.path.abspath(path)) for path in paths} - own)
    finder = _Finder(names, own)
    loose: defaultdict[Path, list[str]] = defaultdict(list)  # A `*` in an unpacked download.
    for path in unique:
        if not path.exists():
            raise CommandError(f"no such file or folder: {path}")
        if are_single:
            finder.take_one(path, "")
        elif _MOODLE.match(path.name) or (path.is_file() and _is_from_canvas(path, unique)):
            loose[path.parent].append(path.name + "/" * path.is_dir())
        else:
            finder.take(path, is_alone=len(unique) == 1)
    for folder, files in loose.items():
        finder.take_download(folder, "", files)

    found = finder.hand_ins
    if not found:
        raise CommandError("nothing to grade: the results folder and the lab are no submissions")
    for name, times in Counter(each.name.casefold() for each in found).items():
        if times > 1:
            twins = [each.place for each in found if each.name.casefold() == name]
            raise CommandError(f"{' and '.join(twins[:2])} would share a name; rename one of them")
    return Intake(found, finder.remarks)


def _is_from_canvas(file: Path, given: list[Path]) -> bool:
    """A name alone, such as lab_1_2027_mine.zip, is too little to tell by."""
    return bool(_CANVAS.match(file.name)) and sum(bool(_CANVAS.match(p.name)) for p in given) > 1


class _Finder:
    def __init__(self, names: Mapping[str, str], leave_out: set[Path]) -> None:
        self.hand_ins: list[HandIn] = []
        self.remarks: list[str] = []
        self._patterns = {program: program_pattern(names[program]) for program in PROGRAMS}
        self._leave_out = leave_out

    def take(self, path: Path, is_alone: bool) -> None:
        files = _names_in(path)
        own = [os.path.relpath(each, path) for each in self._leave_out]
        files = [f for f in files if not any(f"{f}/".startswith(f"{each}/") for each in own)]
        if not self._take_class(path, "", files, 2 if is_alone else _SURELY_A_CLASS):
            self.take_one(path, "")

    def take_one(self, path: Path, start: str) -> None:
        name = os.path.basename(start.rstrip("/")) or path.name
        ending = next((each for each in _PACKED if name.lower().endswith(each)), "")
        if path.is_dir() and not (path / start).is_symlink():
            path, start = path / start, ""
        name = _as_name(name[: len(name) - len(ending)])
        self.hand_ins.append(HandIn(name, path, (start,), handed_in=_last_commit(path)))

    def _take_class(self, path: Path, start: str, files: list[str], enough: int) -> bool:
        """`files` lie in the folder `start` of `path`. False if they are one student's work."""
        if start and not files and (path / start).is_file() and not (path / start).is_symlink():
            path, start, files = path / start, "", _names_in(path / start)  # An archive.
        children: defaultdict[str, list[str]] = defaultdict(list)
        for file in files:
            name, slash, rest = file.partition("/")
            children[name + slash] += [rest] * bool(rest)
        if self._is_download(list(children)):
            self.take_download(path, start, files)
            return True
        students = [name for name in children if name.lower().endswith(("/", *_PACKED))]
        if len(students) == 1 and not self._programs_in(children.keys() - students):
            return self._take_class(path, start + students[0], children[students[0]], enough)
        if not self._is_class(path / start, children, students, enough):
            return False

        before = len(self.hand_ins)
        for name in students:  # One of them may be a section of the class.
            if not self._take_class(path, start + name, children[name], _SURELY_A_CLASS):
                self.take_one(path, start + name)
        found = counted(len(self.hand_ins) - before, "submission")
        self.remarks.append(f"Took {path / start} for a class of {found}.")
        self._pass_over(path / start, children.keys() - students)
        return True

    def _is_class(
        self, folder: Path, children: dict[str, list[str]], students: list[str], enough: int
    ) -> bool:
        if sum(os.path.exists(folder / name / ".git") for name in students) > 1:
            return True
        shapes = {re.sub(r"\d+", "0", name) for name in students}
        if self._programs_in(children.keys() - students):  # Other copies are likely its own.
            enough = _SURELY_A_CLASS
        elif len(students) > len(shapes) == 1 and not VERSION.fullmatch(_stem(students[0])):
            return True  # As student-01 and student-02, even if one of them has no script.
        holders = Counter(
            program
            for name in students
            if not VERSION.fullmatch(_stem(name))
            for program in self._programs_in([name, *children[name]], or_packed=True)
        )
        return max(holders.values(), default=0) >= enough

    def _programs_in(self, files: Iterable[str], or_packed: bool = False) -> set[str]:
        return {
            program
            for file in files
            for program, pattern in self._patterns.items()
            if pattern.fullmatch(file) or (or_packed and file.lower().endswith(_PACKED))
        }

    def _is_download(self, names: list[str]) -> bool:
        """One student's work may well hold a folder that Moodle has named."""
        moodle = [found["who"] for found in map(_MOODLE.match, names) if found]
        canvas = [m["user"] for m in map(_CANVAS.match, names) if m and "/" not in m.string]
        is_own_work = self._programs_in(name for name in names if not _CANVAS.match(name))
        return (
            len(set(moodle)) > 1
            or 0 < len(names) in (len(moodle), len(canvas))
            or (len(set(canvas)) > 1 and not is_own_work and 2 * len(canvas) > len(names))
        )

    def take_download(self, path: Path, start: str, files: list[str]) -> None:
        """Moodle's or Canvas's, packed or not."""
        found: dict[str, HandIn] = {}
        others = set()
        for file in files:
            if match := _MOODLE.match(file):
                new = HandIn(_as_name(match["who"]), path, (), "moodle", match["who"])
            elif "/" not in file and (match := _CANVAS.match(file)):
                who = "_".join(filter(None, match.group("name", "user")))
                new = HandIn(_as_name(who), path, (), "canvas", who, is_late=bool(match["late"]))
            else:
                others.add("".join(file.partition("/")[:2]))
                continue
            known = found.get(new.participant, new)
            starts = dict.fromkeys([*known.starts, start + match[0]])
            found[new.participant] = known._replace(starts=tuple(starts))
        self.hand_ins += found.values()
        added = {name for name in others if name.lower().endswith(("/", *_PACKED))}
        for name in sorted(added):  # Put there by the teacher, or Moodle's "Default group".
            self.take_one(path, start + name)
        self._pass_over(path / start, others - added)

    def _pass_over(self, folder: Path, files: Iterable[str]) -> None:
        if names := sorted(name for name in files if not name.startswith(".")):
            self.remarks.append(
                f"Not graded, as no student's folder or archive: {', '.join(names)} in {folder}"
            )


def _names_in(path: Path) -> list[str]:
    with suppress(archives.UnreadableError):  # It is reported when its turn comes.
        return archives.names_in(path)
    return []


def _stem(name: str) -> str:
    return re.sub(r"(/|(\.tar)?\.\w+)$", "", name)


def _last_commit(path: Path) -> str:
    """The date of a clone's last commit. These options keep git from running its own settings."""
    if (path / ".git").is_dir():
        environment = {"PATH": os.environ["PATH"], "GIT_ALLOW_PROTOCOL": "none"}
        with suppress(
            sh.ErrorReturnCode,
            sh.CommandNotFound,
            sh.TimeoutException,
            ValueError,
            OverflowError,
            OSError,
        ):
            git = sh.Command("git").bake("--git-dir", path / ".git", _env=environment)
            commit = git(
                "cat-file", "commit", "HEAD", _tty_out=False, _timeout=10, _decode_errors="replace"
            )
            if found := re.search(r"(?m)^committer .* (\d+) [+-]\d+$", str(commit)):
                return datetime.fromtimestamp(int(found[1]), UTC).isoformat()
    return ""


def _as_name(text: str) -> str:
    """Fit to name a folder, and to be shown."""
    name = printable(text).strip().encode()[-200:].decode(errors="ignore")
    return re.sub(r"^\.|^$", "_", name)
