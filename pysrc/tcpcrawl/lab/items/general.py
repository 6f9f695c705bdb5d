"""The lab's general rules: errors, no litter, no curl, functions, speed."""

import posixpath
import re
from collections.abc import Callable, Iterable
from typing import Any

from tcpcrawl.lab import shellcode
from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.saving import crawl_two_pages
from tcpcrawl.lab.items.trial import (
    BASIC_JOBS,
    CRAWLER,
    LINK_LIST,
    TOKENIZER,
    Mismatch,
    Trial,
    item,
    lines_of,
    links,
    listed,
    over_the_limit,
    page,
    unless,
)
from tcpcrawl.lab.items.walking import missing, requests_in_words
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.running.tree import folders_of
from tcpcrawl.lab.wording import PROGRAMS, RESULTS, Phrase

LITTER_ITEMS = ("no-litter", "signals", "analyzer-litter")
_SIGNALS = ("INT", "TERM", "HUP")
_MANY_PAGES = 30
# What bash and the filters say when a script stumbles on. `${1:?usage}` is the script's own.
_STUMBLE = re.compile(
    r"line \d+: .*(expected|not found|No such file|Is a directory|ambiguous|unbound|syntax error"
    r"|too many arg|Invalid argument|not known|name resolution|not supported|Bad file|refused|bad "
    r"|invalid)|^(\S*/)?(cat|sed|[ef]?grep|[gm]?awk|tr|cut|find|mkdir|basename|dirname|seq|expr|rm"
    r"|head|tail|sort|ls|cp|mv|touch|wc): |^Try '"
)

_Judgement = Callable[[ProgramRun], Mismatch | None]


def _call_crawler_wrongly(trial: Trial, judgement: _Judgement) -> None:
    trial.check("no-url", judgement(trial.run("crawler", [], {})))
    trial.check("bad-depth", judgement(trial.crawl({"": page()}, trial.word())))


def _call_analyzer_wrongly(trial: Trial, judgement: _Judgement) -> None:
    option = trial.option(tokenizing.OPTION)
    calls = {
        "no-option": [],
        "unknown-option": [trial.word()],
        "no-filename": [option],
        "no-such-file": [option, trial.filename(f"{trial.word()}.html")],
    }
    for title, arguments in calls.items():
        trial.check(title, judgement(trial.analyze(arguments, {"index.html": page(trial.word())})))


def _without_status(run: ProgramRun) -> Mismatch | None:
    return unless(run.status, Phrase("an-error-status"), Phrase("status-0"))


def _without_message(run: ProgramRun) -> Mismatch | None:
    """A script that goes on to do its job prints progress, not an error."""
    lines = lines_of(run.output)
    own = [line for line in lines if not _STUMBLE.search(line)]
    went_on = any(request.method for request in run.requests) or (run.files and not run.status)
    # As after `cat "$file" || exit`, where cat has said all that is needed.
    is_named = run.status and not run.files and re.search(r"\.html'?: No such file", run.printed)
    got = Phrase("it-went-on") if went_on else "\n".join(lines[:3]) or Phrase("nothing")
    return unless((own or is_named) and not went_on, Phrase("an-error-message"), got)


@item("general", CRAWLER)
def crawler_errors(trial: Trial) -> None:
    _call_crawler_wrongly(trial, _without_message)


@item("general", TOKENIZER + LINK_LIST)
def analyzer_errors(trial: Trial) -> None:
    _call_analyzer_wrongly(trial, _without_message)


@item("general", CRAWLER)
def crawler_usage(trial: Trial) -> None:
    _call_crawler_wrongly(trial, _without_status)


@item("general", TOKENIZER + LINK_LIST)
def analyzer_usage(trial: Trial) -> None:
    _call_analyzer_wrongly(trial, _without_status)


def _litter(trial: Trial, run: ProgramRun, pages: Iterable[str] = ()) -> Mismatch | None:
    """Saved pages and results may lie anywhere: that has cost its points elsewhere."""
    names = {posixpath.basename(path) or "index.html" for path in pages}
    names |= {"crawl.db", *trial.candidate.terms.results}
    results = {trial.path_of_result(run, name) for name in RESULTS}
    data = f"{trial.results}/{trial.names['data']}"

    def belongs(path: str) -> bool:
        name = posixpath.basename(path)
        is_page_or_folder = name.endswith(".html") or run.made[path] is None
        is_in_tree = f"{path}/".startswith(f"{data}/") and is_page_or_folder
        return path in results or name in names or is_in_tree

    kept = set(filter(belongs, run.made))
    litter = sorted(run.made.keys() - kept - folders_of(kept))
    return unless(not litter, Phrase("only-results"), Phrase("also", files=trial.shown(litter)))


_CLEANING_UP = "cleaning-up-trap-and-signal-handlers"


@item("general", CRAWLER, _CLEANING_UP)
def no_litter(trial: Trial) -> None:
    paths = trial.pages(2)
    site = {"": page(trial.links(*paths))} | dict.fromkeys(paths, page())
    run = trial.crawl(site)
    trial.check("clean", missing(run, "") or _litter(trial, run, site))


def _interrupt(trial: Trial, signal: str) -> tuple[ProgramRun, Mismatch | None, Mismatch | None]:
    """The run, why it says nothing of the signal if so, and its litter."""
    first, slow, further = sorted(trial.pages(3))
    site = {"": page(trial.links(first, slow, further))}
    site |= dict.fromkeys([first, slow, further], page())
    held = f"/{slow}" if trial.dialect.link else "/"
    url = "" if trial.dialect.link else trial.url().removesuffix("index.html")
    run = trial.crawl(site, url=url, signal=signal, held_path=held)
    expected = Phrase("a-request-for-the-signal", path=held)
    was_held = run.requests_before_signal
    return run, unless(was_held, expected, requests_in_words(run)), _litter(trial, run, site)


def _tries_for(signal: str) -> int:
    """A $(...) passes a HUP on to its process group, which by chance may kill a right trap's rm."""
    return 4 if signal == "HUP" else 1


def _went_on(run: ProgramRun) -> list[str]:
    return [request.path for request in run.requests[run.requests_before_signal :]]


@item("general", CRAWLER, _CLEANING_UP)
def signals(trial: Trial) -> None:
    for signal in _SIGNALS:
        for _ in range(_tries_for(signal)):
            run, unsent, litter = _interrupt(trial, signal)
            if not litter:
                break
        suspects = ["trap-goes-on"] * bool(_went_on(run)) + ["no-trap"]
        trial.check(signal.lower(), unsent or litter, 1, *suspects * (not unsent))


@item("general", CRAWLER, _CLEANING_UP)
def ctrl_c(trial: Trial) -> None:
    run, unsent, _ = _interrupt(trial, "INT")
    # A crawler that works in parallel has requests under way, but it dies of the signal.
    later = _went_on(run) if run.status != 130 else []
    mismatch = unless(
        not later, Phrase("no-later-request"), Phrase("requests-for", paths=listed(later))
    )
    trial.check("stops", unsent or mismatch, 1, *["trap-goes-on"] * (not unsent))


@item("general", TOKENIZER, _CLEANING_UP)
def analyzer_litter(trial: Trial) -> None:
    word = trial.word()
    content = page(word, links(*trial.pages(2)))
    result = tokenizing.tokenize(trial, content)
    litter = result.lacks(word) or _litter(trial, result.run)
    litter = litter or _litter(trial, outgoing.list_links(trial, {"index.html": content}).run)
    if not trial.check("end", litter):
        return
    # An analyzer is over in an instant, so its sort waits for the server while the signal comes.
    wait = (
        rf"{{ printf 'GET /sort HTTP/1.0\r\n\r\n' >&9; read -r <&9; }} 9<>/dev/tcp/{trial.host}/80"
    )
    extras: dict[str, Any] = {"site": {"sort": ""}, "tools": {"sort": f'{wait}\nexec sort "$@"'}}
    for signal in _SIGNALS:
        tries = (
            tokenizing.tokenize(trial, content, signal=signal, held_path="/sort", **extras).run
            for _ in range(_tries_for(signal))
        )
        if all(litter := _litter(trial, run) for run in tries):
            break
    trial.check("signal", litter, 1, "no-trap")


@item("general", CRAWLER, "connect")
def no_curl(trial: Trial) -> None:
    run, _ = crawl_two_pages(trial, banned=("curl", "wget"))
    trial.check("works", missing(run, ""))


@item("general", CRAWLER)
def speed(trial: Trial) -> None:
    paths = trial.pages(_MANY_PAGES - 1)
    run = trial.crawl(
        {"": page(trial.links(*paths))} | dict.fromkeys(paths, page(*trial.words(10)))
    )
    trial.check("in-time", over_the_limit(run) or missing(run, *paths))


@item("general", BASIC_JOBS)
def functions(trial: Trial) -> None:
    used = shellcode.functions_used(
        "\n".join(trial.candidate.submission.code_of(*PROGRAMS).values())
    )
    trial.check("one", unless(used, Phrase("two-functions"), listed(used)))
    trial.check("two", unless(used[1:], Phrase("two-functions"), listed(used)))
