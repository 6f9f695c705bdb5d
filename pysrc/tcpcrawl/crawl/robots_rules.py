"""Reads the text of a robots.txt, and says which paths it allows (RFC 9309). It does no I/O."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple
from urllib.parse import unquote_to_bytes

from tcpcrawl.wording import printable

# With the slips that Google forgives: a missing colon, and a few misspellings.
_LINE = re.compile(
    r"""(?: (?P<agent>user[-\ ]?agent) | (?P<allow>allow) | (?P<disallow>diss?all?[oa]w|diasllow)
          | (?P<delay>crawl[- ]delay) | (?P<sitemap>site-?maps?) ) (?:\s*:|\s|$)""",
    re.IGNORECASE | re.VERBOSE,
)
# Characters that no byte gives. They stand for the two ends of a path, and for %2F.
_START, _END, _ESCAPED_SLASH = "\u0100", "\u0101", "\u0102"
_KEY_SIZE = 4


class Rule(NamedTuple):
    """Of the rules that match a path, the greatest decides: the longest, and then Allow."""

    length: int
    allows: bool
    pieces: tuple[str, ...]  # What stands between the stars.

    def matches(self, path: str) -> bool:
        position = 0
        for piece in self.pieces:
            position = path.find(piece, position)
            if position < 0:
                return False
            position += len(piece)
        return True


class RuleIndex:
    """Files each rule under a few of its characters, so that a path meets few of many rules."""

    def __init__(self, rules: Iterable[Rule]) -> None:
        self._by_key: dict[str, list[Rule]] = {}
        for rule in dict.fromkeys(rules):
            size = min(max(map(len, rule.pieces)), _KEY_SIZE)
            keys = (key for piece in rule.pieces for key in _substrings(piece, size))
            rarest = min(keys, key=lambda key: len(self._by_key.get(key, ())))
            self._by_key.setdefault(rarest, []).append(rule)
        self._key_sizes = set(map(len, self._by_key))

    def allows(self, target: str, most_tries: int) -> bool | None:
        """None if it would take more tries than that to tell."""
        if target == "/robots.txt":
            return True
        path = _START + _unescaped(target) + _END
        rules = [rule for key in self._keys_in(path) for rule in self._by_key[key]]
        if len(rules) > most_tries:
            return None
        matching = [rule for rule in rules if rule.matches(path)]
        return not matching or max(matching).allows

    def _keys_in(self, path: str) -> Iterable[str]:
        """By going through the keys or through the path, whichever is shorter."""
        if len(self._by_key) < len(path):
            return [key for key in self._by_key if key in path]
        parts = {part for size in self._key_sizes for part in _substrings(path, size)}
        return self._by_key.keys() & parts


class RobotsFile(NamedTuple):
    rules: RuleIndex
    delay: float
    sitemaps: tuple[str, ...]


def read_robots_file(text: str, agent: str) -> RobotsFile:
    """The groups that name the agent count, or else those for "*"."""
    agent = agent.lower()
    rules: defaultdict[str, list[Rule]] = defaultdict(list)
    delays: dict[str, float] = {}
    sitemaps: list[str] = []
    group: set[str] = set()  # The agents that a rule is for. Only a rule ends their list.
    latest: set[str] = set()  # Those that a Crawl-delay is for: the last run of User-agent lines.
    group_has_rules, previous = False, ""
    for field, value in _fields_of(text):
        if field == "sitemap":
            sitemaps += [printable(value)] if value else []
            continue
        if field == "agent":
            if group_has_rules:
                group, group_has_rules = set(), False
            if previous != "agent":
                latest = set()
            if (name := _product_token(value)) in (agent, "*"):
                group.add(name)
                latest.add(name)
                rules.setdefault(name, [])
        elif field == "delay":
            if re.fullmatch(r"\+?(?:[0-9]{1,99}(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?\d\d?)?", value):
                delays |= dict.fromkeys(latest, float(value))
        else:
            group_has_rules = True
            for name in group:
                rules[name] += _rules_for(value, allows=field == "allow")
        previous = field
    ours = agent if agent in rules else "*"
    return RobotsFile(RuleIndex(rules[ours]), delays.get(ours, 0), tuple(sitemaps))


def _fields_of(text: str) -> Iterator[tuple[str, str]]:
    for line in re.split("[\r\n]", text):
        line = line.partition("#")[0].strip()
        if found := _LINE.match(line):
            yield str(found.lastgroup), line[found.end() :].strip()


def _product_token(value: str) -> str:
    """The name alone: tcpcrawl for TCPcrawl/1.0."""
    found = re.match(r"\*(?!\S)|[a-z_-]+", value.lower())
    return found[0] if found else ""


def _rules_for(pattern: str, allows: bool) -> Iterator[Rule]:
    if not pattern:
        return
    pieces = [_unescaped(piece) for piece in pattern.removesuffix("$").split("*")]
    pieces[-1] += _END if pattern.endswith("$") else ""
    length = len("*".join(pieces))
    pieces[0] = pieces[0] and _START + pieces[0]  # After a star, any start will do.
    yield Rule(length, allows, tuple(filter(None, pieces)) or (_START,))
    if allows and pattern.endswith("/index.html"):  # The folder's URL gives the same page.
        yield from _rules_for(pattern.removesuffix("index.html") + "$", allows)


def _unescaped(text: str) -> str:
    """One character for each byte, so that all spellings of a path are equal."""
    if text.isascii() and "%" not in text:
        return text
    parts = re.split(b"%2[Ff]", text.encode(errors="surrogateescape"))
    return _ESCAPED_SLASH.join(unquote_to_bytes(part).decode("latin-1") for part in parts)


def _substrings(text: str, size: int) -> list[str]:
    return [text[start : start + size] for start in range(len(text) - size + 1)]
