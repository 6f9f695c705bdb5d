"""What the crawler writes."""

import re
from collections.abc import Mapping
from typing import Any

from tcpcrawl.lab.items.trial import CRAWLER, Mismatch, Pages, Trial, item, listed, page, unless
from tcpcrawl.lab.items.walking import ANY_METHOD, asked_for, missing, requests_in_words
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.server import Reply, refusal
from tcpcrawl.lab.wording import Phrase

BROKEN = "brokenurls.txt"


def files_with(trial: Trial, run: ProgramRun, word: str) -> list[str]:
    """Wherever they lie: the place is the business of saved-tree alone."""
    files = run.results | run.made
    found = [path for path, content in files.items() if word.encode() in (content or b"")]
    return [path for path in found if f"/{trial.names['data']}/" in path] or found


def copies_with(trial: Trial, run: ProgramRun, word: str) -> list[bytes]:
    return [(run.results | run.made)[path] or b"" for path in files_with(trial, run, word)]


def unsaved(trial: Trial, run: ProgramRun, path: str, word: str) -> Mismatch | None:
    """`word` stands in the page at `path`, and in no other."""
    files = [trial.as_typed(file) + " (0 bytes)" * (not run.made[file]) for file in run.files]
    return missing(run, path) or unless(
        files_with(trial, run, word),
        Phrase("a-copy-of", path=f"/{path}"),
        Phrase("no-such-file", files=listed(files)),
    )


def broken_urls(trial: Trial, run: ProgramRun) -> list[str]:
    """A crawler may well look for robots.txt, and find none."""
    return [line for line in trial.result(run, BROKEN) or [] if not line.endswith("/robots.txt")]


def _visit(trial: Trial, pages: Pages, others: Mapping[str, str] = {}) -> ProgramRun:
    """A crawler that follows no link is started at each page, and its runs are added up."""
    if trial.dialect.link:
        return trial.crawl({"": page(trial.links(*pages)), **pages, **others})
    whole = ProgramRun()
    for path in pages:
        run = trial.crawl({**pages, **others}, url=trial.url(path))
        whole.requests += run.requests
        for tree, new in ((whole.made, run.made), (whole.results, run.results)):
            for file, content in new.items():
                tree[file] = None if content is None else (tree.get(file) or b"") + content
    return whole


def crawl_two_pages(trial: Trial, **extras: Any) -> tuple[ProgramRun, Mismatch | None]:
    """Either saved will do, since a crawler may stumble over a name for "/", or over links."""
    word, (second,) = trial.word(), trial.pages(1)
    run = trial.crawl({"": page(word, trial.links(second)), second: page(word)}, **extras)
    return run, unsaved(trial, run, "", word)


@item("walk", lesson="connect")
def first_page(trial: Trial) -> None:
    run, mismatch = crawl_two_pages(trial)
    trial.check("asks", missing(run, ""))
    trial.check("saves", mismatch)


@item("saving", CRAWLER)
def saved_tree(trial: Trial) -> None:
    outer, inner, name = trial.words(3)
    top, *deep = paths = [f"{name}.html", f"{outer}/{name}.html", f"{outer}/{inner}/{name}.html"]
    other = trial.pages(1)[0]  # Its name is its own, so no other page can overwrite it.
    words = dict(zip([other, *paths], trial.words(4), strict=True))
    run = _visit(trial, {path: page(word) for path, word in words.items()})

    def misplaced(path: str, folder: str) -> Mismatch | None:
        files = files_with(trial, run, words[path])
        return unsaved(trial, run, path, words[path]) or unless(
            any(re.fullmatch(f"{folder}/{re.escape(path)}", file) for file in files),
            trial.shown([f"{trial.saved_folder}/{path}"]),
            trial.shown(files),
        )

    # With the port or without it.
    trial.check("place", misplaced(other, re.escape(trial.saved_folder) + r"([:_-]\d+)?"))
    trial.check("tree", next(filter(None, (misplaced(p, ".*") for p in (*deep, top))), None), 2)


@item("saving", CRAWLER, "cutting-off-the-head")
def no_headers(trial: Trial) -> None:
    first, second, third = trial.words(3)
    body = page(first, "", second, "", third)
    run = trial.crawl({"": body})
    # A copy that is not cleaned away is the business of no-litter.
    copies = copies_with(trial, run, third) or copies_with(trial, run, first)
    bare = [copy for copy in copies if not re.search(rb"(?m)^(HTTP/1|[\w-]+: )", copy)]
    got = b"".join((bare or copies)[:1])[:600].decode(errors="replace") or Phrase("nothing")
    if trial.check("no-head", unless(bare, body, got), 2, *["headers-left-in"] * bool(copies)):
        is_whole = any(copy.split() == body.encode().split() for copy in bare)
        trial.check("whole", unless(is_whole, body, got))


@item("saving", CRAWLER, "fetch")
def content_types(trial: Trial) -> None:
    types = {
        "htm": "text/html",
        "html": "text/html; charset=utf-8",
        "txt": "text/plain",
        "png": "image/png",
        "pdf": "application/pdf",
    }
    words = {ending: trial.word() for ending in types}
    paths = {ending: f"{trial.word()}.{ending}" for ending in types}
    plain = paths["htm"] = f"{paths['htm']}l"
    run = _visit(trial, {paths[e]: Reply(page(words[e]).encode(), types[e]) for e in types})
    if lost := unsaved(trial, run, plain, words["htm"]):
        trial.check("html", lost)
        return
    trial.check("html", unsaved(trial, run, paths["html"], words["html"]), 1, "exact-type")
    trial.check("text", unsaved(trial, run, paths["txt"], words["txt"]))
    for ending in ("png", "pdf"):
        kept = [path for path in run.made if path.endswith(f"/{paths[ending]}")]
        expected = Phrase("no-copy-of", path=f"/{paths[ending]}", type=types[ending])
        trial.check(ending, unless(not kept, expected, trial.shown(kept)), 2)


@item("saving", CRAWLER, "fetch")
def broken_list(trial: Trial) -> None:
    good, absent, forbidden, moved, target = trial.pages(5)
    pages: Pages = {
        absent: refusal(404),
        good: page(),
        forbidden: refusal(403),
        moved: refusal(301, f"http://{trial.host}/{target}"),
    }
    run = _visit(trial, pages, {target: page()})
    lines = broken_urls(trial, run)
    is_followed = target in asked_for(run) and moved not in str(lines)
    wanted = [absent, forbidden] + [moved] * (not is_followed)
    expected = listed([f"{trial.host}/{path}" for path in wanted])
    got = listed(lines) if absent in asked_for(run, ANY_METHOD) else requests_in_words(run)

    found = [path for path in wanted if path in str(lines)]
    if trial.check("not-found", unless(absent in found, expected, got), 3):
        trial.check("other-status", unless(found == wanted, expected, got), 2)
        plain = {re.sub(r"(:80)?/+", "/", line) for line in lines}
        is_plain = plain == {f"{trial.host}/{path}" for path in found}
        spellings = [BROKEN] + ["brokenurl.txt"] * (trial.names[BROKEN] == BROKEN)
        trial.check("form", trial.misplaced(run, *spellings) or unless(is_plain, expected, got), 2)
