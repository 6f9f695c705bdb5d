"""All that a student reads, and the names of the lab's programs. A teacher can replace both."""

import re
import tomllib
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import settings

ENGLISH = Path(__file__).with_suffix(".toml")
PLACEHOLDER = re.compile(r"\{\{ *([\w:-]+) *\}\}")

PROGRAMS = ("crawler", "analyzer")
OPTIONS = ("tokenizer-stopwords-removed", "show-outgoing-links", "lexicon", "top-links")
RESULTS = ("brokenurls.txt", "tokenizer.txt", "outgoinglinks.txt", "lexicon.txt", "toplinks.txt")
OUR_NAMES = (*PROGRAMS, *OPTIONS, *RESULTS, "data", "stopwords.txt", "crawler.conf")


class Phrase:
    """A key of [phrases] in wording.toml, and what goes into its placeholders."""

    def __init__(self, key: str, **values: object) -> None:
        self.key, self.values = key, values


class Wording:
    def __init__(self, texts: Mapping[str, str], names: Mapping[str, str]) -> None:
        self._texts = {key: renamed(text, names) for key, text in texts.items()}

    def __getitem__(self, key: str) -> str:
        """`key` is dotted, as in items.depth.rule."""
        return self._texts[key]

    def rule(self, item: str) -> str:
        return self[f"items.{item}.rule"]

    def hint(self, item: str) -> str:
        return self[f"items.{item}.hint"]

    def say(self, key: str, **values: object) -> str:
        text = self._texts[f"phrases.{key}"]
        return PLACEHOLDER.sub(lambda found: self.spell(values[found[1]]), text)

    def spell(self, value: object) -> str:
        return self.say(value.key, **value.values) if isinstance(value, Phrase) else str(value)


def renamed(text: str, names: Mapping[str, str]) -> str:
    """With the lab's own names in place of ours. Those that it holds already stay."""
    known = sorted({*names, *names.values()} - {"data"}, key=len, reverse=True)
    # "data" is a common word too, so it is a name only in a path.
    pattern = rf"(?<![\w-])({'|'.join(map(re.escape, known))}|(?<=/)data|data(?=/))(?![\w-])"
    return re.sub(pattern, lambda found: names.get(found[0], found[0]), text)


@cache
def english() -> dict[str, str]:
    texts = settings.flattened(tomllib.loads(ENGLISH.read_text(encoding="utf-8")))
    return {key: " ".join(text.split()) for key, text in texts if key != "format"}


def own_texts(content: bytes, place: Path, ours: Mapping[str, str]) -> dict[str, str]:
    """What a teacher's wording.toml replaces."""
    tables = settings.toml_of(content, place, ("items", "causes", "phrases"))
    tables.pop("format", None)
    texts = {}
    for spelling, value in settings.flattened(tables):
        key = settings.known_name(spelling, ours, str(place))
        texts[key] = settings.sentence(value, f"{place}: {key}")
        check_placeholders(texts[key], PLACEHOLDER.findall(ours[key]), f"{place}: {key}")
    return texts


def check_placeholders(text: str, known: Collection[str], place: str) -> None:
    for name in PLACEHOLDER.findall(text):
        if name not in known:
            choice = ", ".join(f"{{{{{each}}}}}" for each in known) or "none"
            raise CommandError(f"{place}: {{{{{name}}}}} means nothing here; it can hold {choice}")
