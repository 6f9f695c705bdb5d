"""A site as people write one, served as Apache does, and crawled and analyzed more than once.

These items judge only what the tidy sites of the others do not hold, so that no slip costs twice.
"""

import re
from collections.abc import Callable
from typing import Any

from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.saving import broken_urls, copies_with, crawl_two_pages, unsaved
from tcpcrawl.lab.items.trial import (
    BASIC_JOBS,
    CRAWLER,
    LINK_LIST,
    TOKENIZER,
    Mismatch,
    Trial,
    item,
    links,
    listed,
    unless,
)
from tcpcrawl.lab.items.walking import asked_for, gets_of, missing, repeated
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.server import Reply
from tcpcrawl.lab.wording import Phrase

_WITH_CHARSET, _PLAIN = "text/html; charset=UTF-8", "text/html"
_PART_OF_HEAD = re.compile(r"(?!HTTP/)(.+\n)*(Content-Length|Connection): ")


def _real_page(title: str, *lines: str) -> str:
    body = "\n".join(f"    {line}" for each in lines for line in each.split("\n"))
    return (
        '<!DOCTYPE html>\n<html lang="en">\n<head>\n    <meta charset="utf-8">\n'
        f"    <title>{title}</title>\n</head>\n\n<body>\n    <h1>{title}</h1>\n\n"
        f"{body}\n</body>\n</html>\n"
    )


def _crawl(trial: Trial, pages: dict[str, str], depth: int, type: str, **extras: Any) -> ProgramRun:
    site = {path: Reply(content.encode(), type) for path, content in pages.items()}
    return trial.crawl(site, depth, time_factor=3, **extras)


def _crawl_as_it_can(
    trial: Trial, pages: dict[str, str], depth: int, is_fine: Callable[[ProgramRun], object]
) -> tuple[ProgramRun, str]:
    """To stumble over the charset is the business of real-server."""
    for type in (_WITH_CHARSET, _PLAIN):
        run = _crawl(trial, pages, depth, type)
        if is_fine(run) or run.breach:
            break
    return run, type


@item("real", CRAWLER, "fetch")
def real_server(trial: Trial) -> None:
    (second,), first_word, word = trial.pages(1), trial.word(), trial.word()
    text = [
        f"<p>{word} says: a missing page gives 404 Not Found.</p>",
        "<pre>printf 'a\\tb\\n'   *   C:\\notes  100%  $HOME</pre>",
    ]
    pages = {"": _real_page(first_word, trial.links(second)), second: _real_page(word, *text)}
    manner = trial.manner._replace(has_long_head=True)
    url = "" if trial.dialect.link else trial.url(second)

    def crawl(type: str) -> tuple[ProgramRun, Mismatch | None]:
        run = _crawl(trial, pages, 2, type, manner=manner, url=url)
        is_saved = copies_with(trial, run, first_word) or copies_with(trial, run, word)
        return run, None if is_saved else unsaved(trial, run, second * bool(url), word)

    run, lost = crawl(_WITH_CHARSET)
    trial.check("charset", lost, 12, "exact-type")
    if lost:
        run, lost = crawl(_PLAIN)
    if lost:  # It saves nothing from any server, for another reason.
        trial.verdicts[0] = trial.verdicts[0]._replace(suspects=())
        return
    if trial.check("status-line", unsaved(trial, run, second, word)):
        body = pages[second].strip()
        # A whole head in front is the business of no-headers. CRs and the last newline are free.
        copies = [
            copy.decode(errors="replace").replace("\r", "")
            for copy in copies_with(trial, run, word)
        ]
        is_same = any(body in copy and not _PART_OF_HEAD.match(copy) for copy in copies)
        trial.check("unchanged", unless(is_same, body, copies[0][:800]), 3)

    waited = None
    if any(request.asks_to_keep_alive for request in run.requests):
        run = _crawl(
            trial, {"": _real_page(word)}, 0, _PLAIN, manner=manner._replace(keeps_alive=True)
        )
        has_waited = any(request.was_waited_on for request in run.requests)
        waited = unless(not has_waited, Phrase("no-waiting"), Phrase("it-waited"))
    trial.check("keep-alive", waited, 4, "keep-alive")


class _Course:
    """The site. Each link that is judged has a line of its own."""

    def __init__(self, trial: Trial) -> None:
        self.about, self.lecture, news, self.old, gone = trial.pages(5)
        self.part, self.mailbox, self.abroad, notes, archive = trial.words(5)
        self.notes, self.inner = f"{notes}/", f"{archive}/{news}"
        # One is the end of a name that is linked before it, and the other is the start of one.
        self.similar = [news, self.old.removesuffix("l")]
        paths = ["", self.about, self.lecture, self.notes, self.inner, self.old, *self.similar]
        self.words = {path: trial.word() for path in paths}

        about = trial.href(self.about)
        self.pages = {path: _real_page(word) for path, word in self.words.items()}
        self.pages[""] = _real_page(
            self.words[""],
            f'<nav><a href="{about}">About</a> | <a href="{about}">People</a></nav>',
            links(about, f"#{self.part}", f"{trial.href(self.lecture)}#{self.part}"),
            trial.links(self.notes, self.inner, self.old, *self.similar, gone),
            f'<h2 id="{self.part}">Contact</h2>',
            links(f"mailto:{self.mailbox}@example.org", f"https://www.{self.abroad}.test/"),
            links("javascript:print()"),
        )
        self.pages[self.inner] = _real_page(self.words[self.inner], links(f"../{self.old}"))
        self.pages[self.about] = _real_page(self.words[self.about], links(f"./{self.old}"))


@item("real", CRAWLER, "relative-links")
def real_site(trial: Trial) -> None:
    site = _Course(trial)
    run, _ = _crawl_as_it_can(trial, site.pages, 2, lambda run: not missing(run, site.about))
    if absent := missing(run, site.about, site.inner, site.old):
        trial.check("links", absent)
        return

    traces = [each.target or each.line for each in run.requests] + broken_urls(trial, run)
    with_part = [each for each in (*traces, *map(trial.as_typed, run.made)) if site.part in each]
    mismatch = unless(not with_part, Phrase("no-fragment"), listed(with_part))
    trial.check(
        "fragments", mismatch or missing(run, site.lecture), 3, *["fragments"] * bool(with_part)
    )
    foreign = [each for each in traces if re.search(f"{site.mailbox}|{site.abroad}|print", each)]
    trial.check("schemes", unless(not foreign, Phrase("no-other-scheme"), listed(foreign)), 2)
    trial.check("similar-names", missing(run, *site.similar), 3, "substring")

    saves = copies_with(trial, run, site.words[site.about])
    lost = unsaved(trial, run, site.notes, site.words[site.notes]) if saves else None
    trial.check("folder", lost or missing(run, site.notes), 2)
    usual = len(gets_of(run, f"/{site.inner}"))
    if not repeated(run, f"/{site.about}", usual):  # If it is, that is the business of fetch-once.
        trial.check("spellings", repeated(run, f"/{site.old}", usual), 1)


@item("real", TOKENIZER, "words")
def real_text(trial: Trial) -> None:
    stops, brackets, cells, plain = trial.words(4), trial.words(3), trial.words(4), trial.word()
    content = _real_page(
        trial.word(),
        f"<p> {plain} </p>",
        "<p> {}, {}. {}! {}? </p>".format(*stops),
        '<p> ({}) "{}" {}: </p>'.format(*brackets),
        "<ul><li>{}</li><li>{}</li></ul>".format(*cells[:2]),
        "<p> {}<br>{} </p>".format(*cells[2:]),
    )
    result = tokenizing.tokenize(trial, content)
    if plain not in result.words:  # It loses all between two tags, which is the business of tags.
        result = tokenizing.tokenize(trial, re.sub(r"(</?\w+>)", r"\n\1\n", content))
    trial.check("punctuation", result.lacks(*stops, *brackets))
    trial.check("tags-separate", result.lacks(*cells))


@item("real", LINK_LIST, "outgoing")
def real_links(trial: Trial) -> None:
    plain, first, second, classed, quoted, with_part = trial.pages(6)
    part, mailbox, abroad = trial.words(3)
    away = f"https://www.{abroad}.test/{trial.word()}.html"
    content = _real_page(
        trial.word(),
        links(
            plain, away, f"{with_part}#{trial.word()}", f"#{part}", f"mailto:{mailbox}@example.org"
        ),
        f'<nav><a href="{first}">Back</a> | <a href="{second}">Next</a></nav>',
        f'<a class="menu" href="{classed}" title="more">More</a>',
        f"<a href='{quoted}'>Less</a>",
    )
    result = outgoing.list_links(trial, {"index.html": content})
    if absent := result.lacks("index.html", plain):
        trial.check("links", absent)
        return
    trial.check("one-line", result.lacks("index.html", first, second), 2, "greedy-links")
    trial.check("attributes", result.lacks("index.html", classed, quoted), 2)
    trial.check("other-pages", result.lacks("index.html", with_part, away))
    trial.check("no-pages", result.mentions(part, mailbox))


@item("real", BASIC_JOBS)
def second_run(trial: Trial) -> None:
    def differs(before: list[str], after: list[str]) -> Mismatch | None:
        return unless(sorted(before) == sorted(after), listed(before), listed(after))

    site = _Course(trial)
    first, type = _crawl_as_it_can(trial, site.pages, 1, lambda run: not missing(run, site.about))
    word = trial.word()
    changed = site.pages | {"": site.pages[""].replace(site.words[""], word)}
    second = _crawl(trial, changed, 1, type, earlier=first.results)
    is_saved = copies_with(trial, first, site.words[""])
    stale = unsaved(trial, second, "", word) if is_saved else None
    trial.check("fetches", missing(second, "", *asked_for(first)) or stale)
    trial.check(
        "broken-list", differs(broken_urls(trial, first), broken_urls(trial, second)), 1, "appends"
    )

    saved = {"index.html": _real_page(word, trial.word(), links(*trial.pages(2)))}
    counted = tokenizing.tokenize(trial, saved["index.html"], "index.html")
    again = tokenizing.tokenize(
        trial, saved["index.html"], "index.html", earlier=counted.run.results
    )
    if counted.lines:
        trial.check("words", differs(counted.lines, again.lines), 1, "appends")
    found = outgoing.list_links(trial, saved)
    found_again = outgoing.list_links(trial, saved, earlier=found.run.results)
    if found.lines:
        trial.check("links", differs(found.lines, found_again.lines), 1, "appends")


@item("real", CRAWLER)
def fresh_account(trial: Trial) -> None:
    run, lost = crawl_two_pages(trial, folders=())
    if lost and crawl_two_pages(trial)[1]:  # It saves nothing in any case, for another reason.
        trial.attempts.pop()
        trial.check("folder", missing(run, ""))
        return
    del trial.attempts[1:]
    complaint = re.search(rf".*{re.escape(trial.results)}\b.*No such file.*", run.printed)
    expected = Phrase("the-folder-made")
    trial.check(
        "folder",
        lost or (complaint and Mismatch(expected, trial.as_typed(complaint[0]))),
        1,
        "no-mkdir",
    )
