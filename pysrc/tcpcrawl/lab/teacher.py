"""The teacher's folder: all that decides a mark, apart from the submission."""

import secrets
from pathlib import Path
from typing import NamedTuple

from tcpcrawl import paths
from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings
from tcpcrawl.lab.rubric import BUILT_IN, Rubric, read_rubric
from tcpcrawl.stages.stoplist import stoplist
from tcpcrawl.store.files import write_whole


class Lab(NamedTuple):
    rubric: Rubric
    rubric_text: str
    seed: str
    stop_words: list[str]

    def save(self, folder: Path) -> None:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        write_whole(f"{folder}/stopwords.txt", as_lines(self.stop_words))
        write_whole(f"{folder}/seed", as_lines([self.seed]))
        write_whole(f"{folder}/rubric.toml", self.rubric_text.encode())


def new_lab() -> Lab:
    stop_words = read_stop_words(Path(paths.STOPWORDS))
    return Lab(read_rubric(BUILT_IN), BUILT_IN.read_text(), secrets.token_hex(16), stop_words)


def read_lab(folder: Path) -> Lab:
    """`folder` is what `lab init` made, or the teacher/ in it."""
    if (folder / "teacher").is_dir():
        folder /= "teacher"
    path = folder / "rubric.toml"
    if not path.exists():
        raise CommandError(f"{folder} has no rubric.toml; 'tcpcrawl lab init' makes a lab")
    rubric = read_rubric(path)
    if not rubric.total:
        raise CommandError(f"{path} gives no points for anything")
    seed = settings.read_text(folder / "seed").strip()
    if not seed:
        raise CommandError(f"{folder}/seed is empty")
    return Lab(rubric, settings.read_text(path), seed, read_stop_words(folder / "stopwords.txt"))


def read_stop_words(path: Path) -> list[str]:
    """Students' programs get them one a line, in lower case, however the teacher saved them."""
    return sorted(set(stoplist(settings.read_text(path).encode("utf-8-sig")).decode().split()))


def as_lines(words: list[str]) -> bytes:
    return "".join(f"{word}\n" for word in words).encode()
