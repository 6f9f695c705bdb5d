"""What the crawler writes."""

import re

from tcpcrawl.lab.items.item import CRAWLER_WORKS, item
from tcpcrawl.lab.items.trial import Trial, expect, links, listed, page
from tcpcrawl.lab.items.walking import asked_for, expect_requests
from tcpcrawl.lab.running.job import Run
from tcpcrawl.lab.server import Reply, refusal


def _files_with(word: str, run: Run) -> list[str]:
    """Wherever they lie: the place is the business of saved-tree alone."""
    found = [path for path, content in run.made.items() if word.encode() in (content or b"")]
    return [path for path in found if "/data/" in path] or found


def _expect_saved(trial: Trial, run: Run, path: str, word: str) -> None:
    expect_requests(run, path)
    instead = f"none; it wrote {trial.shown(run.files)}"
    expect(_files_with(word, run), f"a file with the text of /{path}", instead)


def expect_a_saved_page(trial: Trial, banned: tuple[str, ...] = ()) -> None:
    """Either of two will do, since a crawler may stumble over a name for "/", or over links."""
    word, (second,) = trial.word(), trial.pages(1)
    run = trial.crawl({"": page(word, links(second)), second: page(word)}, banned=banned)
    _expect_saved(trial, run, "", word)


@item(
    rule="Connect to the host of URL, ask for the page over HTTP, and save it.",
    hint=r"exec 5<>/dev/tcp/$host/$port; printf 'GET %s HTTP/1.1\r\nHost: %s\r\n"
    r"Connection: close\r\n\r\n' $path $host >&5; then read from &5.",
)
def first_page(trial: Trial) -> None:
    expect_a_saved_page(trial)


@item(
    rule="Save each page as /tmp/$USER/data/HOST/PATH, in the same tree of folders as on the "
    "server.",
    hint='Make the folders first: mkdir -p "${file%/*}".',
    needs=CRAWLER_WORKS,
)
def saved_tree(trial: Trial) -> None:
    outer, inner, name = trial.words(3)
    paths = [f"{name}.html", f"{outer}/{name}.html", f"{outer}/{inner}/{name}.html"]
    words = dict(zip(paths, trial.words(3), strict=True))
    run = trial.crawl({"": page(links(*paths))} | {path: page(words[path]) for path in paths})
    host = re.escape(trial.saved_folder) + r"([:_-]\d+)?"  # With the port or without it.
    for path, word in words.items():
        _expect_saved(trial, run, path, word)
        files = _files_with(word, run)
        expect(
            any(re.fullmatch(f"{host}/{re.escape(path)}", file) for file in files),
            trial.shown([f"{trial.saved_folder}/{path}"]),
            trial.shown(files),
        )


@item(
    rule="A saved file holds the whole page, and none of the HTTP headers.",
    hint=r"The head ends at the first empty line, which reads \r\n. Keep all after it.",
    needs=CRAWLER_WORKS,
)
def no_headers(trial: Trial) -> None:
    first, second, third = trial.words(3)
    body = page(first, "", second, "", third)
    run = trial.crawl({"": body})
    # A copy that is not cleaned away is the business of no-litter.
    copies = [run.made[path] or b"" for path in _files_with(third, run) or _files_with(first, run)]
    expect(
        any(copy.split() == body.encode().split() for copy in copies),
        body,
        b"".join(copies[:1])[:600].decode(errors="replace") or "no file",
    )


@item(
    rule="Save HTML and text (text/html and text/plain), but no images, PDFs or other such files.",
    hint="Read the Content-Type header before you save. It may go on, as in '; charset=utf-8'.",
    needs=CRAWLER_WORKS,
)
def content_types(trial: Trial) -> None:
    wanted = {"html": "text/html; charset=utf-8", "txt": "text/plain"}
    unwanted = {"png": "image/png", "pdf": "application/pdf"}
    words = {ending: trial.word() for ending in wanted | unwanted}
    paths = {ending: f"{trial.word()}.{ending}" for ending in words}
    site = {
        paths[ending]: Reply(f"{words[ending]}\n".encode(), type)
        for ending, type in (wanted | unwanted).items()
    }
    run = trial.crawl({"": page(links(*site)), **site})
    for ending in wanted:
        _expect_saved(trial, run, paths[ending], words[ending])
    for ending, type in unwanted.items():
        kept = [path for path in run.made if path.endswith(f"/{paths[ending]}")]
        expect(not kept, f"no copy of /{paths[ending]}, which is {type}", trial.shown(kept))


@item(
    rule="A URL whose status is not 200 is broken. List each in /tmp/$USER/brokenurls.txt, one "
    "HOST/PATH a line, without http://.",
    hint="The status is the second word of the reply's first line. Not only 404 is broken.",
    needs=CRAWLER_WORKS,
)
def broken_list(trial: Trial) -> None:
    good, missing, forbidden, moved, target = trial.pages(5)
    run = trial.crawl(
        {
            "": page(links(missing, good, forbidden, moved)),
            good: page(),
            forbidden: refusal(403),
            moved: refusal(301, f"http://{trial.host}/{target}"),
            target: page(),
        }
    )
    lines = trial.result(run, "brokenurls.txt", "brokenurl.txt")
    name = trial.host.partition(":")[0]
    found = {line.replace(trial.host, name).replace(f"{name}:80/", f"{name}/") for line in lines}
    is_listed = f"{name}/{moved}" in found or target not in asked_for(run)  # Or it is followed.
    wanted = [missing, forbidden] + [moved] * is_listed
    expect(
        found == {f"{name}/{path}" for path in wanted},
        listed([f"{trial.host}/{path}" for path in wanted]),
        listed(lines),
    )
