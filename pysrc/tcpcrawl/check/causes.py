"""Findings gathered into what an owner would mend in one go, the biggest first."""

from collections import Counter
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from typing import NamedTuple, TypeVar

from tcpcrawl.check.gate import Gate
from tcpcrawl.check.report import Link, Report, Verdict
from tcpcrawl.wording import counted

_FEWEST_TARGETS = 3  # In a folder or a page, for it to be the cause.
_FEWEST_PAGES = 5  # With the same link, for it to count as part of a template.
_GONE = (Verdict.BROKEN, Verdict.SOFT_404, Verdict.UNVERIFIED)

Key = TypeVar("Key", bound=Hashable)


class Target(NamedTuple):
    """A dead page is one target, however many of its fragments are linked."""

    link: Link  # With the places of all.
    links: Sequence[Link]

    @property
    def pages(self) -> frozenset[str]:
        return frozenset(place.source for place in self.link.referrers)


class Cause(NamedTuple):
    title: str
    targets: Sequence[Target]  # All of one verdict.

    @property
    def verdict(self) -> Verdict:
        return self.targets[0].link.verdict

    @property
    def size(self) -> str:
        places = counted(_places_in(self.targets), "place")
        return f"{places}, {len(self.targets):,} targets" if self.targets[1:] else places


def targets_of(links: Iterable[Link], gate: Gate) -> list[Target]:
    targets = []
    for same in _grouped(map(_alone, links), _identity).values():
        first, *others = members = [each.link for each in same]
        if others:
            first = first._replace(
                url=_page_of(first.url),
                suggestion=first.suggestion and _page_of(first.suggestion),
                referrers=sorted(place for link in members for place in link.referrers),
            )
        targets.append(Target(first, members))
    return sorted(targets, key=lambda target: _rank([target], gate))


def causes_in(report: Report, gate: Gate) -> list[Cause]:
    """Each target belongs to one cause: the first of these kinds that fits it."""
    alive = (Verdict.OK, Verdict.MISSING_FRAGMENT)
    pages = {_page_of(link.url) for link in report.links if link.verdict in alive}
    working = {folder for page in pages for folder in _folders_of(page)}

    def dead_folder(target: Target) -> str | None:
        if target.link.verdict == Verdict.MISSING_FRAGMENT:
            return None
        return next((each for each in _folders_of(target.link.url) if each not in working), None)

    kinds: list[tuple[Callable[[Target], Hashable], int, Callable[[list[Target]], str]]] = [
        (dead_folder, _FEWEST_TARGETS, _folder_title),
        (_template_of, 1, _template_title),
        (_page_lacking, 2, lambda found: f"fragments that {_page_lacking(found[0])} lacks"),
        (_only_page, _FEWEST_TARGETS, lambda found: f"links on the page {_only_page(found[0])}"),
        (id, 1, lambda found: found[0].link.url),
    ]
    causes = []
    all_targets = targets_of(report.findings, gate)
    for rest in _grouped(all_targets, lambda each: each.link.verdict).values():
        for key, fewest, title in kinds:
            groups = _grouped(rest, key)
            fitting = {name for name, group in groups.items() if name and len(group) >= fewest}
            causes += [Cause(title(groups[name]), groups[name]) for name in fitting]
            rest = [target for target in rest if key(target) not in fitting]
    return sorted(causes, key=lambda cause: _rank(cause.targets, gate))


def _rank(targets: Sequence[Target], gate: Gate) -> tuple[bool, int, int, str]:
    """What fails the check comes first, and of that, what stands in the most places."""
    first, fails = targets[0].link, any(gate.fails(target.link) for target in targets)
    return not fails, -_places_in(targets), list(Verdict).index(first.verdict), first.url


def _places_in(targets: Iterable[Target]) -> int:
    return sum(len(target.link.referrers) for target in targets)


def _alone(link: Link) -> Target:
    return Target(link, [link])


def _identity(target: Target) -> Hashable:
    link = target.link
    url = _page_of(link.url) if link.verdict in _GONE else link.url
    return url, link.verdict, link.baseline, link.accepted


def _grouped(targets: Iterable[Target], key: Callable[[Target], Key]) -> dict[Key, list[Target]]:
    groups: dict[Key, list[Target]] = {}
    for target in targets:
        groups.setdefault(key(target), []).append(target)
    return groups


def _page_of(url: str) -> str:
    return url.partition("#")[0]


def _folders_of(url: str) -> Iterator[str]:
    """From the host's top down."""
    path = _page_of(url).partition("?")[0]
    end = path.find("://") + 2
    while path.startswith("http") and (end := path.find("/", end + 1)) > 0:
        yield path[: end + 1]


def _folder_title(targets: list[Target]) -> str:
    shared = set.intersection(*(set(_folders_of(target.link.url)) for target in targets))
    return f"links into {max(shared, key=len)}"


def _template_of(target: Target) -> frozenset[str] | None:
    """The pages, if many have this link, and nearly all of them with the same text."""
    pages = target.pages
    if len(pages) < _FEWEST_PAGES:
        return None
    uses = {(place.source, place.text) for place in target.link.referrers}
    return pages if max(Counter(text for _, text in uses).values()) >= 0.9 * len(pages) else None


def _template_title(targets: list[Target]) -> str:
    what = "links" if targets[1:] else targets[0].link.url
    return f"{what}, alike on {len(targets[0].pages):,} pages, as in a shared footer or menu"


def _page_lacking(target: Target) -> str | None:
    return _page_of(target.link.url) if target.link.verdict == Verdict.MISSING_FRAGMENT else None


def _only_page(target: Target) -> str | None:
    return min(target.pages) if len(target.pages) == 1 else None
