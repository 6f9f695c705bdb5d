"""Takes one student's files in, forgiving what is only a matter of packing."""

import hashlib
import io
import os
import posixpath
import re
import stat
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from tcpcrawl import paths
from tcpcrawl.lab import archives
from tcpcrawl.lab.archives import PackedFile
from tcpcrawl.lab.running.tree import folders_of
from tcpcrawl.lab.wording import PROGRAMS, Phrase, renamed

STARTER = Path(__file__).with_name("starter")
PUBLIC_ITEMS = "lab-items"  # In the students' folder.
_EARLIER = "old(?:er)?|drafts?|backups?|bak|copy|prev(?:ious)?|orig(?:inal)?|tests?|te?mp|starter"
_LATER = "final|submit(?:ted)?|submission|new(?:est)?|latest|fixed|done"
_NEITHER = (
    "v|ver(?:sion)?|try|attempt|first|second|part|task|lab|src|bin|code|scripts?|work(?:ing)?"
)
# What a student calls the folders of one piece of work, as draft, v2 or lab1-final.
VERSION = re.compile(
    rf"(?:(?:{_EARLIER}|{_LATER}|{_NEITHER}|crawler|analy[sz]er)[\W\d_]*+)+", re.IGNORECASE
)
_NO_CODE = re.compile(
    rf"(.*/)?({PUBLIC_ITEMS}/.*|\.[^/]*|\.github/.*|.*\.(html?|css|svg|xml|json|csv|toml|md|rtf|log))",
    re.IGNORECASE | re.DOTALL,
)
_MOST_NOTES = 20
_MOST_SCRIPTS = 30
_LONGEST_SCRIPT = 100_000  # Of what is read for functions, likeness and advice.


class HandIn(NamedTuple):
    """Where one submission lies, and what its download says about it."""

    name: str
    path: Path
    starts: tuple[str, ...] = ("",)  # Of its files' paths, where `path` holds the whole class.
    platform: str = ""  # "moodle" or "canvas"
    participant: str = ""  # NAME_NUMBER there.
    handed_in: str = ""  # In ISO 8601.
    is_late: bool = False

    @property
    def place(self) -> str:
        return str(self.path / self.starts[0])


class Script(NamedTuple):
    path: str
    flags: list[str]  # From its #! line.


@dataclass
class Submission:
    files: dict[str, bytes] = field(default_factory=dict)
    programs: dict[str, Script] = field(default_factory=dict)  # By our name for each.
    sha256: str = ""
    forgiven: list[Phrase] = field(default_factory=list)
    versions: list[Phrase] = field(default_factory=list)  # Where one of several was chosen.
    problem: str = ""  # Why it could not be taken in.

    def code(self) -> dict[str, str]:
        """Every file of code, whatever it is called, with the programs first."""
        programs = [each.path for each in self.programs.values()]
        others = (path for path in self.files if _is_code(path, self.files[path]))
        chosen = list(dict.fromkeys([*programs, *others]))[:_MOST_SCRIPTS]
        return {p: self.files[p][:_LONGEST_SCRIPT].decode(errors="replace") for p in chosen}

    def code_of(self, *programs: str) -> dict[str, str]:
        """Their scripts, and the files that those name, such as a library that they source."""
        code = self.code()
        found = [self.programs[name].path for name in programs if name in self.programs]
        taken = {PurePosixPath(each.path).name for each in self.programs.values()}
        for path in found:  # It grows meanwhile.
            for other in map(PurePosixPath, code):
                is_named = other.name in code[path] or f"*{other.suffix or '.sh'}" in code[path]
                if is_named and other.name not in taken:
                    found.append(str(other))
                    taken.add(other.name)
        return {path: code[path] for path in found}


def _is_code(path: str, content: bytes) -> bool:
    is_text = re.search(r"(?i)(\.txt|readme|licen[cs]e)$", path) and not content.startswith(b"#!")
    if b"\0" in content or content.startswith(b"%PDF") or _NO_CODE.fullmatch(path):
        return False
    return not re.search(r"(^|/)site/", path) and (not is_text or b"() {" in content)


def starter(names: Mapping[str, str]) -> dict[str, bytes]:
    return _renamed_programs(STARTER, names)


def model_answer(names: Mapping[str, str]) -> dict[str, bytes]:
    return _renamed_programs(Path(paths.MODEL_ANSWER), names)


def _renamed_programs(folder: Path, names: Mapping[str, str]) -> dict[str, bytes]:
    return {names[each]: renamed((folder / each).read_text(), names).encode() for each in PROGRAMS}


def made_of(files: dict[str, bytes], names: Mapping[str, str]) -> Submission:
    """For files of our own, which need no forgiving."""
    return Submission(files, {program: Script(names[program], []) for program in PROGRAMS})


def program_pattern(name: str) -> re.Pattern[str]:
    """With what people add to a name, as in Crawler.sh, my_crawler or crawler (2).sh."""
    stem = re.escape(re.sub(r"\.(ba)?sh$", "", name)).replace("yz", "y[sz]")
    return re.compile(
        rf"(?:.*/)?(?P<before>[^/.]*?){stem}(?P<after>[^/.]*)(?:\.sh|\.bash)?(?P<txt>\.txt)?",
        re.IGNORECASE,
    )


def load(hand_in: HandIn, names: Mapping[str, str]) -> Submission:
    submission = Submission()
    try:
        with archives.opened(hand_in.path, hand_in.starts) as files:
            modes = _take((_without_start(each, hand_in.starts) for each in files), submission)
            if hand_in.platform == "canvas":
                modes |= _take(_without_canvas_numbers(submission.files), submission)
            modes |= _take(_wrapped_up(submission.files, names), submission)
    except archives.UnreadableError as error:
        return Submission(problem=str(error))
    submission.sha256 = _hash_of(submission.files)
    for program in PROGRAMS:
        found = _candidates(names[program], submission.files, names)
        if found:
            submission.programs[program] = _script_at(found[0], names[program], modes, submission)
        if found[1:]:
            others = ", ".join(found[1:6])
            submission.versions.append(Phrase("several-versions", chosen=found[0], others=others))
    for path, content in submission.files.items():
        if b"\0" not in content:
            submission.files[path] = as_on_unix(content)
    return submission


def _without_start(file: PackedFile, starts: tuple[str, ...]) -> PackedFile:
    start = max(filter(file.path.startswith, starts), key=len)
    return file._replace(path=file.path[len(start) :] or posixpath.basename(start))


def _take(packed: Iterable[PackedFile], submission: Submission) -> dict[str, int]:
    """Add them to the submission's files, and return their modes."""
    files = submission.files
    notes: dict[str, Phrase] = {}
    room = archives.MOST_BYTES - sum(map(len, files.values()))
    modes = {}
    for file in packed:
        path = posixpath.normpath(file.path)
        if archives.is_ignored(path):
            notes |= {"": Phrase("left-out-macosx")} if "__MACOSX" in path else {}
        elif path.partition("/")[0] in ("", ".", "..") or "\0" in path:
            notes[path] = Phrase("left-out-outside", file=file.path[:200])
        elif stat.S_IFMT(file.mode) not in (0, stat.S_IFREG):
            notes[path] = Phrase("left-out-link", file=path[:200])
        else:
            archives.check_depth(path)
            files[path], modes[path] = file.read(room + 1), file.mode
            room -= len(files[path])
        if room < 0 or len(files) > archives.MOST_FILES:
            raise archives.too_large()
    submission.forgiven += list(notes.values())[:_MOST_NOTES]
    if clash := min(folders_of(files) & files.keys(), default=None):
        raise archives.UnreadableError(f"{clash} is both a file and a folder in it")
    return modes


def _without_canvas_numbers(files: dict[str, bytes]) -> list[PackedFile]:
    """Canvas calls a file that is sent again common-1.sh, but the scripts still say common.sh."""
    found: list[PackedFile] = []
    for path in list(files):
        first_name = re.sub(r"-\d{1,3}(?=(\.\w+)*$)", "", path)
        is_meant = any(os.fsencode(path) in content for content in files.values())
        if first_name not in (*files, *(each.path for each in found)) and not is_meant:
            found.append(PackedFile(first_name, 0, io.BytesIO(files.pop(path)).read))
    return found


def _wrapped_up(files: dict[str, bytes], names: Mapping[str, str]) -> Iterator[PackedFile]:
    """What is in the archives among the files, if no script lies beside them. One level only."""
    if not any(_candidates(names[program], files, names) for program in PROGRAMS):
        packed = [path for path in files if path.lower().endswith(archives.ENDINGS)][:5]
        for path in packed:
            folder = f"{path.rpartition('.')[0]}/" if packed[1:] else ""
            for file in archives.in_archive(io.BytesIO(files.pop(path)), path):
                yield file._replace(path=folder + file.path)


def _hash_of(files: dict[str, bytes]) -> str:
    """Of the files' names and contents, so that it is the same however they were packed."""
    lines = (f"{hashlib.sha256(files[path]).hexdigest()}  {path}\n" for path in sorted(files))
    return hashlib.sha256(os.fsencode("".join(lines))).hexdigest()


def _candidates(name: str, files: dict[str, bytes], names: Mapping[str, str]) -> list[str]:
    """The different files that may be this program, the likeliest first."""
    pattern, untouched = program_pattern(name), starter(names)[name]
    others = [program_pattern(names[each]) for each in PROGRAMS if names[each] != name]
    exact, loose = [], []
    for path, content in files.items():
        found = pattern.fullmatch(path)
        if found and not any(found.group("before", "after", "txt")):
            exact.append(path)
        elif found and b"$" in content and b"\0" not in content:
            is_other = any((m := each.fullmatch(path)) and not any(m.groups()) for each in others)
            loose += [path] * (not is_other)
    own = [path for path in exact if as_on_unix(files[path]) != untouched]
    # Beside crawler, a crawler-lib.sh is no version of it, but a crawler-final.sh is.
    own += [path for path in loose if not own or _has_word(_LATER, posixpath.basename(path))]
    ranked = sorted(own or exact, key=lambda path: (path not in exact, *_rank(path)))
    by_content = {as_on_unix(files[path]): path for path in reversed(ranked)}
    return sorted(by_content.values(), key=ranked.index)


def _rank(path: str) -> tuple[object, ...]:
    """Final before draft, then the nearest, then v2 before v1."""
    numbers = [-int(number) for number in re.findall(r"\d{1,9}", path)]
    is_earlier, is_later = _has_word(_EARLIER, path), _has_word(_LATER, path)
    return is_earlier, not is_later, path.count("/"), [*numbers, 1], len(path), path


def _has_word(words: str, path: str) -> bool:
    return bool(re.search(rf"(?<![a-z])(?:{words})(?![a-z])", path.lower()))


def _script_at(path: str, wanted: str, modes: dict[str, int], submission: Submission) -> Script:
    content = submission.files[path]
    folder, name = posixpath.split(path)
    first_line = as_on_unix(content[:200]).partition(b"\n")[0].decode(errors="replace")
    lapses = {
        "in-a-folder": folder,
        "other-name": name != wanted,
        "not-executable": not modes[path] & 0o100,
        "saved-on-windows": as_on_unix(content) != content,
        "no-bash-line": not re.match(r"#! ?(/usr)?/bin/(env (-S )?)?bash\b", first_line),
    }
    submission.forgiven += [
        Phrase(key, file=name, folder=folder, program=wanted) for key in lapses if lapses[key]
    ]
    return Script(path, re.findall(r"^#!.*sh +(-[aefuxvE]+)\s*$", first_line))


def as_on_unix(content: bytes) -> bytes:
    return content.removeprefix(b"\xef\xbb\xbf").replace(b"\r\n", b"\n")
