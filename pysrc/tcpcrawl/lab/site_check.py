"""`lab check --site`: a student's programs on any site, up to where they first go wrong."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

from tcpcrawl.errors import CommandError
from tcpcrawl.lab import feedback
from tcpcrawl.lab.causes import symptoms
from tcpcrawl.lab.examiner import Examiner
from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.saving import broken_urls
from tcpcrawl.lab.items.trial import Mismatch, Trial, listed, over_the_limit, unless
from tcpcrawl.lab.items.walking import (
    ANY_METHOD,
    asked_for,
    gets_of,
    missing,
    plain_path,
    repeated,
    requests_in_words,
    unwanted,
)
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.server import Reply, type_of
from tcpcrawl.lab.site_map import Place, SiteMap, SitePage, file_of
from tcpcrawl.lab.teacher import Lab
from tcpcrawl.lab.wording import Phrase
from tcpcrawl.report.console import Console

_MOST_TOKENIZED = 20
_PAGES_IN_THE_LIMIT = 15  # A larger site gets more time.
_SAVED_TYPES = ("text/html", "text/plain")


class _Departure(NamedTuple):
    mismatch: Mismatch | None  # None where all is right.
    place: Place | None = None


def check_site(examiner: Examiner, lab: Lab, folder: Path, depth: int, console: Console) -> None:
    if not (folder / "index.html").is_file():
        raise CommandError(f"--site needs a folder with an index.html, and {folder} is none")
    # A slip that the probe makes up for is just what the student wants to see here.
    dialect = examiner.probe.dialect._replace(allowances=frozenset())
    trial = Trial(lab.seed, examiner.candidate, dialect)
    trial.use_all_stop_words()
    site = SiteMap(folder, trial.host, depth)
    pages = [page for path, page in site.pages.items() if path in site.needed]
    pages = [page for page in pages if page.file.endswith((".html", ".htm"))]
    first_pages = pages[:_MOST_TOKENIZED]
    jobs = {
        "crawler": (_in_the_crawl(trial, site), len(site.needed)),
        tokenizing.OPTION: (_in_the_words(trial, first_pages), len(first_pages)),
        outgoing.OPTION: (_in_the_links(trial, pages), len(pages)),
    }
    wrong, submission = 0, examiner.candidate.submission
    for job, (departures, size) in jobs.items():
        mismatch, place = next((each for each in departures if each.mismatch), _Departure(None))
        attempt, name = trial.attempts[-1], lab.rubric.names[job]
        mismatch = over_the_limit(attempt.run) or mismatch
        if not mismatch:
            console.say(f"ok    {name}: {lab.wording.say('agrees', pages=size)}")
            continue
        wrong += 1
        console.say(f"FAIL  {name}")
        for label, text in (
            ("ran", attempt.call),
            ("why", "\n".join(map(lab.title_of, symptoms(attempt, submission)))),
            ("expected", lab.wording.spell(mismatch.expected)[:600]),
            ("got", trial.as_typed(lab.wording.spell(mismatch.got))[:600]),
            ("because", f"{folder / place.file}:{place.line}\n{place.text}" if place else ""),
        ):
            for line in feedback.labelled(lab, label, text):
                console.say(f"      {line}")
    if wrong:
        raise CommandError(f"{wrong} of the {len(jobs)} jobs went wrong on {folder}")


def _in_the_crawl(trial: Trial, site: SiteMap) -> Iterator[_Departure]:
    """Page by page, in the order of a right crawl, and then the requests that it would not send."""
    size = len(site.allowed)
    limits = {"time_factor": 1 + size // _PAGES_IN_THE_LIMIT, "most_requests": 100 + 5 * size}
    run = trial.crawl(site.reply, site.depth, "", **limits)
    order = list(dict.fromkeys(asked_for(run, ANY_METHOD)))
    for path, (depth, link) in site.needed.items():
        reply, place = site.reply(f"/{path}"), link.place if link else None
        if reply.status == 200 and reply.type in _SAVED_TYPES:
            as_linked = file_of(path) if link and "index.html" in link.value else path
            yield _Departure(missing(run, as_linked), place)
        elif path not in order:  # A crawler may tell by its ending that it is not worth asking for.
            is_page = reply.status != 200 and type_of(file_of(path)) == "text/html"
            yield _Departure(missing(run, path) if is_page else None, place)
            continue
        # Only what no right crawler could have reached sooner is surely deeper.
        depths = {each: site.allowed[each].depth for each in order if each in site.allowed}
        for early in (each for each in order[: order.index(path)] if depths.get(each, 0) > depth):
            expected = Phrase("one-before-other", first=f"/{path}", second=f"/{early}")
            yield _Departure(Mismatch(expected, requests_in_words(run)), place)
        # A short reply is read to its end even by a crawler that wants only the head.
        usual = min(len(gets_of(run, "/")) or len(gets_of(run, "/index.html")), 2)
        yield _Departure(repeated(run, f"/{path}", max(usual, 1)), place)
        yield _Departure(_in_the_broken_list(trial, run, path, reply), place)
        if reply.status == 200:
            yield _in_the_copy(trial, run, path, reply, place)
    for request in run.requests:
        path = plain_path(request.path)
        if "#" in request.target or not request.method:
            expected = Phrase("no-fragment" if request.method else "a-well-formed-request")
            yield _Departure(Mismatch(expected, str(request)), site.link_behind(request.line))
        elif not site.allows(path):
            mismatch = unwanted(run, path, methods=ANY_METHOD)
            yield _Departure(mismatch, site.link_behind(request.line))


def _in_the_broken_list(trial: Trial, run: ProgramRun, path: str, reply: Reply) -> Mismatch | None:
    lines = broken_urls(trial, run)
    is_listed = path in (plain_path(re.sub(r"^(http://)?[^/]*/+", "", line)) for line in lines)
    is_right = bool(reply.location) or is_listed == (reply.status != 200)
    expected = Phrase("no-line-for" if is_listed else "a-line-for", line=f"{trial.host}/{path}")
    return unless(is_right, expected, listed(lines))


def _in_the_copy(
    trial: Trial, run: ProgramRun, path: str, reply: Reply, link: Place | None
) -> _Departure:
    file = file_of(path)
    names = [f"{trial.saved_folder}{port}/{file}" for port in ("", ":80")]
    copy = next((run.results[name] for name in names if name in run.results), None)
    if copy is None:
        expected = Phrase("the-file", file=trial.as_typed(names[0]))
        got = Phrase("no-such-file", files=trial.shown(run.files))
        return _Departure(unless(reply.type not in _SAVED_TYPES, expected, got), link)
    if not re.search("^text/|javascript|application/.*xml", reply.type):
        expected = Phrase("no-copy-of", path=f"/{path}", type=reply.type)
        return _Departure(Mismatch(expected, trial.as_typed(names[0])), link)
    right, own = (
        each.decode(errors="replace").replace("\r", "").rstrip("\n").split("\n")
        for each in (reply.body, copy)
    )
    for number, (wanted, line) in enumerate(zip_longest(right, own, fillvalue=""), 1):
        if wanted != line:
            expected = Phrase("the-text-of", path=f"/{path}", line=number, text=repr(wanted[:160]))
            place = Place(file, min(number, len(right)), wanted[:160].strip())
            return _Departure(Mismatch(expected, repr(line[:160])), place)
    return _Departure(None)


def _in_the_words(trial: Trial, pages: list[SitePage]) -> Iterator[_Departure]:
    for page in (page for page in pages if page.has_body):
        arguments = [trial.option(tokenizing.OPTION), trial.filename(page.file)]
        run = trial.run("analyzer", arguments, saved={page.file: page.content}, time_factor=3)
        result = tokenizing.Tokenized(run, trial.result(run, tokenizing.RESULT) or [])
        yield _Departure(over_the_limit(run) or trial.misplaced(run, tokenizing.RESULT))
        got: Counter[str] = Counter()
        for word, count in result.counts:
            got[word] += count or 1
        sure, unsure = page.words()
        for word in dict.fromkeys([*sure, *got]):
            is_stop_word = word in trial.stop_words
            wanted = 0 if is_stop_word else sure[word]
            may_be_more = not is_stop_word and _may_come_from(word, unsure)
            if got[word] < wanted or (got[word] > wanted and not may_be_more):
                counts = (Phrase("count-of", word=word, count=n) for n in (wanted, got[word]))
                yield _Departure(Mismatch(*counts), page.place_of_word(word))
        numbers = [count or 0 for _, count in result.counts]
        is_sorted = numbers == sorted(numbers, reverse=True)
        yield _Departure(unless(is_sorted, Phrase("most-frequent-first"), listed(result.lines)))


def _may_come_from(word: str, letters: str) -> bool:
    """As don't, dont, don or t may from "don't". How other scripts are split is left open."""
    own = re.sub(r"[\W\d_]", "", word)
    is_word = own and re.fullmatch(r"\w+([-'.]\w+)*", word)
    return not word.isascii() or bool(is_word and own in letters)


def _in_the_links(trial: Trial, pages: list[SitePage]) -> Iterator[_Departure]:
    saved = {page.file: page.content for page in pages}
    time_factor = 1 + len(pages) // _PAGES_IN_THE_LIMIT
    run = trial.run(
        "analyzer", [trial.option(outgoing.OPTION)], saved=saved, time_factor=time_factor
    )
    result = outgoing.LinkList(run, trial.result(run, outgoing.RESULT) or [])
    yield _Departure(trial.misplaced(run, outgoing.RESULT))
    for page in pages:
        own = result._replace(lines=result.lines_for(page.file))
        links = {
            each.value: each for each in page.links[::-1] if each.tag == "a" and not each.is_split
        }
        to_pages = (
            each for each in links if re.fullmatch(r"(https?://.*/.*|[^:#]*)\.html?(#.*)?", each)
        )
        for value in own.absent(page.file, *to_pages)[::-1]:
            yield _Departure(own.lacks(page.file, value), links[value].place)
        for value in (each for each in links if each.endswith((".pdf", ".png", ".jpg", ".zip"))):
            yield _Departure(own.mentions(value), links[value].place)
