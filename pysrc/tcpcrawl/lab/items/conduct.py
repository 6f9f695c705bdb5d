"""The lab's general rules: errors, no litter, no curl, functions, speed."""

import posixpath
import re
from collections.abc import Iterable

from tcpcrawl.lab import shellcode
from tcpcrawl.lab.items import outgoing, tokenizing
from tcpcrawl.lab.items.item import ANALYZER_WORKS, CRAWLER_WORKS, TOKENIZER_WORKS, item
from tcpcrawl.lab.items.saving import expect_a_saved_page
from tcpcrawl.lab.items.trial import Trial, expect, links, listed, page
from tcpcrawl.lab.items.walking import expect_requests
from tcpcrawl.lab.running.job import Run
from tcpcrawl.lab.running.tree import folders_of

_SIGNALS = ("INT", "TERM", "HUP")
# Loose, as a result under a wrong name has cost its points elsewhere.
_RESULT = r"(broken_?urls?|tokenizer|outgoing_?links|lexicon)\.txt|crawl\.db"
_MANY_PAGES = 30


def _expect_error(run: Run) -> None:
    expect(run.status, "an error: a status other than 0", "status 0")


def _expect_no_litter(trial: Trial, run: Run, pages: Iterable[str] = ()) -> None:
    """Saved pages and results may lie anywhere, and so may the folders above them."""
    names = {posixpath.basename(path) or "index.html" for path in pages}
    data = f"{trial.results}/data"

    def belongs(path: str) -> bool:
        name = posixpath.basename(path)
        is_in_tree = f"{path}/".startswith(f"{data}/")
        is_page_or_folder = name.endswith(".html") or run.made[path] is None
        is_result = bool(re.fullmatch(_RESULT, name))
        return is_result or name in names or (is_in_tree and is_page_or_folder)

    kept = set(filter(belongs, run.made))
    litter = sorted(run.made.keys() - kept - folders_of(kept))
    expect(not litter, "results, and no other new file", f"also {trial.shown(litter)}")


@item(
    rule="Called with no URL, or with a DEPTH that is not a number, the crawler ends with an "
    "error: a status other than 0.",
    hint="Test [[ $depth =~ ^[0-9]+$ ]]. If that fails, print the usage and exit 2.",
    needs=CRAWLER_WORKS,
)
def crawler_usage(trial: Trial) -> None:
    _expect_error(trial.crawl_without_settings())
    _expect_error(trial.crawl({"": page()}, trial.word()))


@item(
    rule="Called with no option, an unknown one, no FILENAME or a file that is not there, the "
    "analyzer ends with an error: a status other than 0.",
    hint="Give your case statement a *) branch that exits 2, and test [[ -f $file ]].",
    needs=ANALYZER_WORKS,
)
def analyzer_usage(trial: Trial) -> None:
    missing = f"{trial.saved_folder}/{trial.word()}.html"
    for arguments in ([], [trial.word()], [tokenizing.OPTION], [tokenizing.OPTION, missing]):
        _expect_error(trial.analyze(arguments, {"index.html": page(trial.word())}))


@item(
    rule="When the crawler has ended, no temporary file or folder of it is left.",
    hint="Keep temporary files in one folder from mktemp -d, and remove it with trap ... EXIT.",
    needs=CRAWLER_WORKS,
)
def no_litter(trial: Trial) -> None:
    paths = trial.pages(2)
    site = {"": page(links(*paths))} | dict.fromkeys(paths, page())
    _expect_no_litter(trial, trial.crawl(site), site)


@item(
    rule="None is left either if the crawler is stopped by Ctrl-C, by kill, or by closing the "
    "terminal (SIGINT, SIGTERM, SIGHUP).",
    hint="An rm on the last line never runs after a signal. trap 'rm -rf \"$scratch\"' EXIT does.",
    needs=CRAWLER_WORKS,
)
def signals(trial: Trial) -> None:
    first, slow = trial.pages(2)
    site = {"": page(links(first, slow)), first: page(), slow: page()}
    for signal in _SIGNALS:
        run = trial.crawl(site, signal=signal, held_path=f"/{slow}")
        was_held = any(request.path == f"/{slow}" for request in run.requests)
        expect(was_held, f"a request for /{slow}, at which the signal comes", "no such request")
        _expect_no_litter(trial, run, site)


@item(
    rule="The analyzer leaves no temporary file or folder, whether it ends by itself or by one of "
    "those signals.",
    hint="A pipeline needs no temporary file. If you use one, remove it with trap ... EXIT.",
    needs=TOKENIZER_WORKS,
)
def analyzer_litter(trial: Trial) -> None:
    name, word = trial.pages(1)[0], trial.word()
    saved = {name: page(word, links(*trial.pages(2)))}
    arguments = tokenizing.tokenize(trial, name, saved[name], word).arguments
    _expect_no_litter(trial, trial.attempts[-1].run)
    _expect_no_litter(trial, trial.analyze([outgoing.OPTION], saved))
    # An analyzer is over in an instant, so its sort waits for the server while the signal comes.
    address = "/".join(f"{trial.host}:80".split(":")[:2])
    wait = rf"{{ printf 'GET /sort HTTP/1.0\r\n\r\n' >&9; read -r <&9; }} 9<>/dev/tcp/{address}"
    extras = {"tools": {"sort": f'{wait}\nexec sort "$@"'}, "held_path": "/sort"}
    for signal in _SIGNALS:
        run = trial.analyze(arguments, saved, {"sort": ""}, signal=signal, **extras)
        _expect_no_litter(trial, run)


@item(
    rule="Use neither curl nor wget: open the connection yourself, with "
    "exec 5<>/dev/tcp/HOST/PORT.",
    hint="For this item curl and wget are taken away, and the crawler must still work.",
    needs=CRAWLER_WORKS,
)
def no_curl(trial: Trial) -> None:
    expect_a_saved_page(trial, banned=("curl", "wget"))


@item(
    rule=f"Be fast: a site of {_MANY_PAGES} small pages must be done within the time limit.",
    hint="Do not sleep, and do not start a program for each line or each character.",
    needs=CRAWLER_WORKS,
)
def speed(trial: Trial) -> None:
    paths = trial.pages(_MANY_PAGES - 1)
    site = {"": page(links(*paths))} | dict.fromkeys(paths, page(*trial.words(10)))
    expect_requests(trial.crawl(site), *paths)


@item(
    rule="Use functions: your scripts define and call at least two.",
    hint="Give each step a function of its own: fetch, find the links, resolve a link.",
    needs=CRAWLER_WORKS + ANALYZER_WORKS,
)
def functions(trial: Trial) -> None:
    used = shellcode.functions_used("\n".join(trial.submission.scripts().values()))
    expect(len(used) >= 2, "two or more functions that are defined and called", listed(used))
