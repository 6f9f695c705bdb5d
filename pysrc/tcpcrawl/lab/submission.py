"""Takes one student's files in, forgiving what is only a matter of packing."""

import hashlib
import io
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tcpcrawl.lab import archives
from tcpcrawl.lab.archives import Entry
from tcpcrawl.lab.running.tree import folders_of
from tcpcrawl.lab.sources import Source

PROGRAMS = ("crawler", "analyzer")
STARTER = Path(__file__).with_name("starter")
_SPELLINGS = {"crawler": "crawler", "analyzer": "analy[sz]er"}
_MOST_NOTES = 20
_MOST_SCRIPTS = 12
_LONGEST_SCRIPT = 100_000  # Of what is read for functions, likeness and advice.


class Script(NamedTuple):
    path: str
    flags: list[str]  # From its #! line.


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    programs: dict[str, Script] = field(default_factory=dict)
    sha256: str = ""
    forgiven: list[str] = field(default_factory=list)
    problem: str = ""  # Why it could not be taken in.

    def scripts(self) -> dict[str, str]:
        """The two programs, and the files that they name, such as a library that they source."""
        texts = {each.path: self._text(each.path) for each in self.programs.values()}
        code = "\n".join(texts.values())
        for path, content in self.files.items():
            is_code = path.endswith((".sh", ".bash", ".awk", ".sed")) or content.startswith(b"#!")
            is_bare = "." not in path and b"\0" not in content and b"()" in content
            if (
                (is_code or is_bare)
                and len(texts) < _MOST_SCRIPTS
                and PurePosixPath(path).stem in code
            ):
                texts[path] = self._text(path)
        return texts

    def _text(self, path: str) -> str:
        return self.files[path][:_LONGEST_SCRIPT].decode(errors="replace")


def load(source: Source) -> Submission:
    submission = Submission()
    try:
        with archives.opened(source.path) as all_entries:
            modes = _take(source.own_entries(all_entries), submission)
            modes |= _take(_wrapped_up(submission.files), submission)
    except archives.UnreadableError as error:
        return Submission(problem=str(error))
    submission.sha256 = _hash_of(submission.files)
    for program in PROGRAMS:
        if path := _find(program, submission.files):
            submission.programs[program] = _script_at(path, program, modes[path], submission)
    for path, content in submission.files.items():
        if b"\0" not in content:
            submission.files[path] = _as_on_unix(content)
    return submission


def _take(entries: Iterable[Entry], submission: Submission) -> dict[str, int]:
    """Add the entries to the submission's files, and return their modes."""
    files, notes = submission.files, submission.forgiven
    room = archives.MOST_BYTES - sum(map(len, files.values()))
    modes = {}
    for entry in entries:
        path = posixpath.normpath(entry.path)
        if archives.is_ignored(path):
            notes += ["The __MACOSX folder was left out."] * ("__MACOSX" in path)
        elif path.partition("/")[0] in ("", ".", "..") or "\0" in path:
            notes.append(f"{entry.path[:200]} was left out: it would lie outside the folder.")
        elif stat.S_IFMT(entry.mode) not in (0, stat.S_IFREG):
            notes.append(f"{path[:200]} was left out: it is a link or a device, not a file.")
        else:
            archives.check_depth(path)
            files[path], modes[path] = entry.read(room + 1), entry.mode
            room -= len(files[path])
        if room < 0 or len(files) > archives.MOST_FILES:
            raise archives.too_large()
    notes[:] = list(dict.fromkeys(notes))[:_MOST_NOTES]
    if clash := min(folders_of(files) & files.keys(), default=None):
        raise archives.UnreadableError(f"{clash} is both a file and a folder in it")
    return modes


def _wrapped_up(files: dict[str, bytes]) -> Iterator[Entry]:
    """What is in the archives among the files, if no script lies beside them. One level only."""
    if not any(_find(program, files) for program in PROGRAMS):
        for path in [path for path in files if path.lower().endswith(archives.ENDINGS)][:5]:
            yield from archives.in_archive(io.BytesIO(files.pop(path)), path)


def _hash_of(files: dict[str, bytes]) -> str:
    """Of the files' names and contents, so that it is the same however they were packed."""
    lines = (f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def _find(program: str, files: dict[str, bytes]) -> str | None:
    """The student's own work before an untouched starter, then the nearest, then the best named."""
    pattern = re.compile(rf"(.*/)?{_SPELLINGS[program]}(\.sh|\.bash)?", re.IGNORECASE)
    starter = (STARTER / program).read_bytes()
    return min(
        filter(pattern.fullmatch, files),
        key=lambda path: (_as_on_unix(files[path]) == starter, path.count("/"), len(path), path),
        default=None,
    )


def _script_at(path: str, program: str, mode: int, submission: Submission) -> Script:
    content = submission.files[path]
    folder, name = posixpath.split(path)
    first_line = _as_on_unix(content[:200]).partition(b"\n")[0].decode(errors="replace")
    is_bash = re.match(r"#! ?(/usr)?/bin/(env (-S )?)?bash\b", first_line)
    lapses = {
        f"The scripts lay in the folder {folder}.": folder,
        f"{name} was taken for {program}.": name != program,
        f"{name} was not executable.": not mode & 0o100,
        f"{name} was saved on Windows, with CRLF or a BOM.": _as_on_unix(content) != content,
        f"{name} did not start with #!/bin/bash, and was run with bash.": not is_bash,
    }
    notes = submission.forgiven
    notes += [note for note, applies in lapses.items() if applies and note not in notes]
    return Script(path, re.findall(r"^#!.*sh +(-[aefuxvE]+)\s*$", first_line))


def _as_on_unix(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
