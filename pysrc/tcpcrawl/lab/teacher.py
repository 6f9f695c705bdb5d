"""A lab: all that decides a mark, apart from the submission.

It is read from the teacher's folder, from the students' folder, or from a code on a feedback page.
"""

import base64
import hashlib
import json
import os
import secrets
import tomllib
import zlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache, cached_property
from pathlib import Path

from tcpcrawl import paths
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import archives, settings
from tcpcrawl.lab.causes import Cause
from tcpcrawl.lab.items import ITEMS
from tcpcrawl.lab.items.folder import READY, FolderItem, files_in
from tcpcrawl.lab.items.trial import Candidate, Item, Terms, Trial
from tcpcrawl.lab.names import seed_for
from tcpcrawl.lab.probe import Probe
from tcpcrawl.lab.rubric import BUILT_IN, Rubric, Weight, check_item_name, rubric_of
from tcpcrawl.lab.running.job import Limits, Venue
from tcpcrawl.lab.submission import PUBLIC_ITEMS, HandIn, Submission, load
from tcpcrawl.lab.wording import OUR_NAMES, PLACEHOLDER, Wording, english, own_texts
from tcpcrawl.shell import open_shell
from tcpcrawl.stages.stoplist import stoplist

PRACTICE = "practice"  # The seed of `lab check`.
_LONGEST_CASE = 1_000_000

Files = dict[str, bytes]


@dataclass(frozen=True)
class Lab:
    rubric: Rubric
    seed: str
    stop_words: list[str]
    own_items: Mapping[str, FolderItem]
    texts: Mapping[str, str]  # What the teacher has reworded.
    files: Files  # The teacher's, but for the seed and the stop words.
    answer: Submission | None = None
    starter: Mapping[str, str] = field(default_factory=dict)  # The code that was handed out.
    is_practice: bool = False  # Every item has the seed itself, which is no secret.

    @cached_property
    def folder_items(self) -> dict[str, FolderItem]:
        """Those in the rubric, ready-made or the teacher's own."""
        ready = ready_made(tuple(self.rubric.names.items()))
        return {
            name: each
            for name, each in (*ready.items(), *self.own_items.items())
            if name in self.rubric.items
        }

    def item(self, name: str) -> Item:
        return ITEMS.get(name) or self.folder_items[name].item

    @cached_property
    def wording(self) -> Wording:
        manual = {f"items.{name}.rule": each.rule for name, each in self.rubric.manual.items()}
        texts = our_texts() | _texts_of(self.own_items) | manual | dict(self.texts)
        return Wording(texts, self.rubric.names)

    def title_of(self, cause: Cause, part: str = "title") -> str:
        """Or its `explanation`."""
        return PLACEHOLDER.sub(lambda _: cause.detail, self.wording[f"causes.{cause.name}.{part}"])

    @cached_property
    def terms(self) -> Terms:
        asked_for = (name for each in self.folder_items.values() for name in each.results)
        results = sorted({*self.rubric.results, *asked_for})
        return Terms(self.rubric.limits, self.rubric.names, self.stop_words, results)

    @cached_property
    def digest(self) -> str:
        """Changes with all that would change a run: names, stop words and the items' own files."""
        texts = {path: settings.unicode_text(self.files[path]) for path in sorted(self.files)}
        own = {
            path: tomllib.loads(text) | {"rule": "", "hint": ""}
            if path.split("/")[2:] == ["item.toml"]
            else text
            for path, text in texts.items()
            if path.startswith("items/")
        }
        return hashlib.sha256(_as_json([self.rubric.names, self.stop_words, own])).hexdigest()[:12]

    def seed_of(self, item: str) -> str:
        return self.seed if self.is_practice else seed_for(self.seed, item)

    def answered(self, venue: Venue) -> "Lab":
        """With what the teacher's answer gives, in each item that has it for an oracle."""
        items = dict(self.own_items)
        for name in (name for name, each in self.folder_items.items() if each.oracle):
            assert self.answer
            candidate = Candidate(self.answer, venue, self.terms)
            trial = Trial(self.seed_of(name), candidate, Probe(candidate).dialect)
            items[name] = FolderItem(
                items[name].place, items[name].answered(trial), self.rubric.names
            )
        return replace(self, own_items=items)

    def command_for(self, item: str) -> str:
        """Runs this very case in any student's folder, whatever else that holds."""
        command = f"tcpcrawl lab check . --item {item}"
        if self.is_practice:
            return command + f" --seed {self.seed}" * (self.seed != PRACTICE)
        own = self.own_items[item].files if item in self.own_items else {}
        case = [
            item,
            self.seed_of(item),
            *self.terms,
            {path: os.fsdecode(own[path]) for path in own},
        ]
        packer = zlib.compressobj(9, zdict=_usual_terms())
        packed = packer.compress(_as_json(case)) + packer.flush()
        return f"{command} --code {base64.urlsafe_b64encode(packed).decode().rstrip('=')}"

    def save(self, folder: Path) -> None:
        files = self.files | {
            "seed": as_lines([self.seed]),
            "stopwords.txt": as_lines(self.stop_words),
        }
        files |= {"answer.zip": archives.as_zip(self.answer.files)} if self.answer else {}
        starter = {path: code.encode() for path, code in self.starter.items()}
        files |= {"starter.zip": archives.as_zip(starter)} if starter else {}
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_files(folder, files)
        remove_others(folder, files)


def new_lab() -> Lab:
    files = {"rubric.toml": BUILT_IN.read_bytes()}
    return _lab_of(
        BUILT_IN, files, {}, secrets.token_hex(16), read_stop_words(Path(paths.STOPWORDS))
    )


def teachers_folder(folder: Path) -> Path:
    """`folder` is what `lab init` made, or the teacher/ in it."""
    folder = folder / "teacher" if (folder / "teacher").is_dir() else folder
    if not (folder / "rubric.toml").exists():
        raise CommandError(f"{folder} has no rubric.toml; 'tcpcrawl lab init' makes a lab")
    return folder


def read_lab(folder: Path, spare_seed: str = "") -> Lab:
    """A lab that is passed from one teacher to another has no seed yet."""
    folder = teachers_folder(folder)
    seed = spare_seed or secrets.token_hex(16)
    if (folder / "seed").exists():
        seed = settings.text_of(settings.read_bytes(folder / "seed"), folder / "seed").strip()
    if not seed:
        raise CommandError(f"{folder}/seed is empty")
    files = _read_those_of(folder, "rubric.toml", "wording.toml", "handout.md")
    stop_words = read_stop_words(folder / "stopwords.txt")
    lab = _lab_of(folder / "rubric.toml", files, _items_in(folder / "items"), seed, stop_words)
    if not lab.rubric.total:
        raise CommandError(f"{folder / 'rubric.toml'} gives no points for anything")

    def find(own: str, beside: str) -> tuple[Path | None, Submission | None]:
        """In the teacher's folder, as in graded-with/, or beside it."""
        places = [folder / own, folder / f"{own}.zip"]
        places += [folder.resolve().parent / beside] * (folder.resolve().name == "teacher")
        path = next(filter(Path.exists, places), None)
        return path, load(HandIn("", path), lab.rubric.names) if path else None

    (path, answer), (_, starter) = find("answer", "answer"), find("starter", "student")
    if answer and (answer.problem or not answer.programs):
        programs = (
            f"it holds no {lab.rubric.names['crawler']} and no {lab.rubric.names['analyzer']}"
        )
        raise CommandError(f"{path}: {answer.problem or programs}")
    for item in lab.folder_items.values():
        if item.oracle and not answer:
            raise CommandError(
                f"{item.place / 'item.toml'} has an oracle, so the lab needs your answer in answer/"
            )
    return replace(lab, answer=answer, starter=starter.code() if starter else {})


def students_lab(folder: Path, seed: str = PRACTICE) -> Lab:
    """What was handed out in the folder, or else the built-in lab."""
    files = _read_those_of(folder, "lab.toml", "wording.toml")
    place = folder / "lab.toml" if "lab.toml" in files else BUILT_IN
    files["rubric.toml"] = files.get("lab.toml", BUILT_IN.read_bytes())
    lab = _lab_of(place, files, _items_in(folder / PUBLIC_ITEMS), seed, [])
    own = folder / lab.rubric.names["stopwords.txt"]
    stop_words = read_stop_words(own if own.is_file() else Path(paths.STOPWORDS))
    return replace(lab, stop_words=stop_words, is_practice=True)


def lab_of_code(code: str, folder: Path) -> Lab:
    """A lab of the one item that `command_for` has packed. Only the wording is the folder's."""
    try:
        unpacker = zlib.decompressobj(zdict=_usual_terms())
        packed = base64.urlsafe_b64decode(code + "==")
        item, seed, limits, names, stop_words, results, own = json.loads(
            unpacker.decompress(packed, _LONGEST_CASE)
        )
        if not unpacker.eof:
            raise ValueError
        rubric = new_lab().rubric._replace(
            items={item: Weight(1)}, limits=Limits(*limits), names=names, results=results
        )
        files = {path: os.fsencode(text) for path, text in own.items()}
    except (ValueError, TypeError, AttributeError, zlib.error):
        raise CommandError(
            "the --code is cut short, or is from another version; copy the whole command"
        ) from None
    own_items = {item: FolderItem(Path(item), files, names)} if files else {}
    settings.known_name(item, [*ITEMS, *ready_made(), *own_items], "--code")
    texts = _own_texts(folder, _read_those_of(folder, "wording.toml"))
    return Lab(rubric, seed, stop_words, own_items, texts, {}, is_practice=True)


def _lab_of(
    rubric_path: Path, files: Files, items: dict[Path, Files], seed: str, stop_words: list[str]
) -> Lab:
    known = [*ITEMS, *ready_made()]
    for place in items:
        check_item_name(place.name, known, place)
        known.append(place.name)
    rubric = rubric_of(files["rubric.toml"], rubric_path, known)
    own_items = {place.name: FolderItem(place, each, rubric.names) for place, each in items.items()}
    files |= {
        f"items/{place.name}/{path}": each[path] for place, each in items.items() for path in each
    }
    return Lab(rubric, seed, stop_words, own_items, _own_texts(rubric_path.parent, files), files)


def _own_texts(folder: Path, files: Files) -> dict[str, str]:
    return own_texts(files.get("wording.toml", b""), folder / "wording.toml", our_texts())


def _read_those_of(folder: Path, *names: str) -> Files:
    return {name: settings.read_bytes(folder / name) for name in names if (folder / name).is_file()}


def _items_in(folder: Path) -> dict[Path, Files]:
    places = sorted(folder.iterdir()) if folder.is_dir() else []
    for place in places:
        if place.suffix == ".toml":
            raise CommandError(f"{place} belongs in a folder of its own, as {place.stem}/item.toml")
    return {
        each: files_in(each)
        for each in places
        if each.is_dir() and not archives.is_ignored(each.name)
    }


@cache
def ready_made(
    names: tuple[tuple[str, str], ...] = tuple(zip(OUR_NAMES, OUR_NAMES, strict=True)),
) -> dict[str, FolderItem]:
    return {
        place.name: FolderItem(place, files, dict(names))
        for place, files in _items_in(READY).items()
    }


def our_texts() -> dict[str, str]:
    return english() | _texts_of(ready_made())


def _texts_of(items: Mapping[str, FolderItem]) -> dict[str, str]:
    return {
        f"items.{name}.{part}": getattr(each, part)
        for name, each in items.items()
        for part in ("rule", "hint")
    }


@cache
def _usual_terms() -> bytes:
    """Both ends know these, so a code is short unless the teacher has changed them."""
    return _as_json(new_lab().terms)


def _as_json(value: object) -> bytes:
    return os.fsencode(json.dumps(value, ensure_ascii=False, separators=(",", ":")))


def read_stop_words(path: Path) -> list[str]:
    """Students' programs get them one a line, in lower case, however the teacher saved them."""
    text = settings.text_of(settings.read_bytes(path), path, has_comments=True)
    return sorted(set(stoplist(text.encode("utf-8-sig")).decode().split()))


def as_lines(words: list[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()


def write_files(folder: Path, files: Mapping[str, bytes]) -> None:
    """Each appears whole or not at all."""
    with open_shell(str(folder)) as shell:
        for name, content in files.items():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            os.replace(shell.scratch_file(content), folder / name)


def remove_others(folder: Path, files: Mapping[str, bytes]) -> None:
    """Only for a folder that holds nothing but our copies."""
    for path in sorted(folder.rglob("*"), reverse=True):
        if path.is_dir() and not path.is_symlink():
            if not any(path.iterdir()):
                path.rmdir()
        elif str(path.relative_to(folder)) not in files:
            path.unlink()
