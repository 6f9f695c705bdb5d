"""Finds out how a submission wants to be called, and which of its slips hide all else.

A crawler that takes only a bare host, or cuts the head off at the wrong line, would fail every
item. So each is first run on a tiny site, and run again in other ways for as long as that gets it
further. The items then use the way that worked, apart from those that the slip belongs to.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import cache, cached_property
from itertools import takewhile

from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.saving import files_with
from tcpcrawl.lab.items.trial import Candidate, Dialect, Trial, links, page
from tcpcrawl.lab.items.walking import missing
from tcpcrawl.lab.running.job import ProgramRun

# Each slip that can be made up for, and the items in which it is not. All are names in causes.py.
PAID_IN = {
    "bad-request": ("first-page",),  # The server answers the request that was meant.
    "blank-line": ("first-page", "no-headers"),  # The head's lines end in \n alone.
    "subshell": ("depth", "breadth-first"),  # Bash runs a pipeline's last command itself.
    "no-mkdir": ("first-page", "fresh-account"),  # The host's folder is there already.
    "head-length": ("no-headers",),  # The head has as many lines as Apache's.
    "never-ends": ("first-page", "speed"),  # It is stopped once it asks for no more.
    "sleeps": ("speed",),  # Its pauses between pages are cut short.
    "stop-list-place": ("stop-words",),  # The stop list is in /tmp/$USER too.
}
_URLS = (
    "{host}",
    "{host}/index.html",
    "http://{host}/",
    "http://{host}",
    "http://{host}/index.html",
)
_WAYS = ("variables", "file", "options", "typed", "edited")
_LINKS = ("{relative}", "/{path}", "http://{host}/{path}")
_FILENAMES = ("{host}/{path}", "{path}", "{data}/{host}/{path}")
_PAUSE = re.compile(r"(?m)^[ \t]*sleep +[\w.$]+[ \t]*(#|$)")
_SEED = "probe"  # No item is judged on it, so it need not be secret.
_MOST_TIME_OUTS = 3

_Progress = tuple[bool, ...]


class Probe:
    def __init__(self, candidate: Candidate) -> None:
        self._candidate = candidate
        # No run is made twice.
        self._crawl = cache(self._try_crawler)
        self._tokenizes, self._lists = cache(self._try_tokenizer), cache(self._try_link_list)

    def works(self, job: str) -> bool:
        """Whether a basic job does anything that can be judged."""
        if job == "first-page":
            return self._crawl(self._crawler)[0][0]
        return (self._tokenizes if job == "words" else self._lists)(self._analyzer)

    @cached_property
    def dialect(self) -> Dialect:
        crawler, analyzer = self._crawler, self._analyzer
        _, followed, run = self._crawl(crawler)
        allowances = crawler.allowances | analyzer.allowances
        if run.ran_out_of_time and run.requests:
            allowances |= {"never-ends"}
        return analyzer._replace(
            way=crawler.way, url=crawler.url, link="".join(followed[:1]), allowances=allowances
        )

    def dialect_for(self, item: str) -> Dialect:
        allowances = self.dialect.allowances
        return self.dialect._replace(allowances=allowances - set(self.unpaid_in(item)))

    def unpaid_in(self, item: str) -> list[str]:
        """The submission's slips that are not made up for in this item."""
        return [
            slip for slip in PAID_IN if slip in self.dialect.allowances and item in PAID_IN[slip]
        ]

    @cached_property
    def _crawler(self) -> Dialect:
        code = "\n".join(self._candidate.submission.code_of("crawler").values())
        best = Dialect().allowing("sleeps") if _PAUSE.search(code) else Dialect()
        while "crawler" in self._candidate.submission.programs:
            progress = self._crawl(best)[0]
            others = self._while_there_is_time(self._others(best))
            better = next((each for each in others if self._crawl(each)[0] > progress), None)
            if not better:
                break
            best = better
        return best

    def _others(self, dialect: Dialect) -> Iterator[Dialect]:
        """Other forms of the call come before allowances, since they cost the least."""
        progress, _, run = self._crawl(dialect)
        if not all(request.is_finished for request in run.requests):  # Each try would wait long.
            yield dialect.allowing("bad-request")
        if not all(progress):  # If it only misses a form of link, the slash is what may matter.
            urls = _URLS[:1] if all(progress[:4]) else _URLS
            yield from (dialect._replace(url=url) for url in urls)
        if not run.requests:
            yield from (
                dialect._replace(way=way, url=url)
                for url in (dialect.url, _URLS[0])
                for way in _WAYS
            )
        if not all(progress[:4]):
            yield dialect._replace(allowances=dialect.allowances - {"sleeps"})  # It may need them.
            slips = ("bad-request", "no-mkdir", "subshell", "blank-line", "head-length")
            yield from map(dialect.allowing, slips)

    def _try_crawler(self, dialect: Dialect) -> tuple[_Progress, list[str], ProgramRun]:
        """How far it gets, which forms of link it follows, and the run."""
        trial = Trial(_SEED, self._candidate, dialect)
        word, (far,) = trial.word(), trial.pages(1)
        near = dict(zip(_LINKS, trial.pages(3), strict=True))

        def link(form: str, path: str) -> str:
            return links(form.format(relative=path, path=path, host=trial.host))

        site = {"": page(word, *map(link, near, near.values())), far: page()}
        site |= {path: page(link(form, far)) for form, path in near.items()}
        run = trial.crawl(site, 3)
        followed = [form for form, path in near.items() if not missing(run, path)]
        basics = (
            not missing(run, ""),
            bool(followed),
            not missing(run, far),
            bool(files_with(trial, run, word)),
        )
        return (*basics, len(followed) > 1, len(followed) > 2, bool(run.requests)), followed, run

    @cached_property
    def _analyzer(self) -> Dialect:
        default = Dialect()
        calls = [
            default._replace(filename=filename, dashes=dashes)
            for dashes in ("", "--", "-")
            for filename in (default.filename, *_FILENAMES)
        ]
        slips = ("stop-list-place", f"prints {tokenizing.RESULT}")
        with_slips = [call.allowing(slip) for slip in slips for call in calls[:3]]
        best = self._first([*calls, *with_slips], self._tokenizes)
        others = [best._replace(dashes=dashes) for dashes in ("--", "-") if best == default]
        return self._first([best, *others, best.allowing(f"prints {outgoing.RESULT}")], self._lists)

    def _first(self, dialects: list[Dialect], works: Callable[[Dialect], bool]) -> Dialect:
        return next(filter(works, self._while_there_is_time(dialects)), dialects[0])

    def _while_there_is_time(self, dialects: Iterable[Dialect]) -> Iterator[Dialect]:
        limit = self._candidate.time_outs.total() + _MOST_TIME_OUTS
        return takewhile(lambda _: self._candidate.time_outs.total() < limit, dialects)

    def _try_tokenizer(self, dialect: Dialect) -> bool:
        trial = Trial(_SEED, self._candidate, dialect)
        word = trial.word()
        return word in str(tokenizing.tokenize(trial, page(f"{word} {trial.word()}")).words)

    def _try_link_list(self, dialect: Dialect) -> bool:
        trial = Trial(_SEED, self._candidate, dialect)
        near, far = trial.pages(2)
        saved = {"index.html": page(links(near, f"http://{trial.other_host}/{far}"))}
        return any(name in str(outgoing.list_links(trial, saved).lines) for name in (near, far))
