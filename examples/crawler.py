"""Usage: bin/run-python examples/crawler.py HOST[:PORT][/PATH] DEPTH FOLDER

The whole idea of tcpcrawl on one page: Python drives the search, and bash scripts do the work.
Saves the pages in FOLDER/data/HOST/, and lists the broken URLs in FOLDER/brokenurls.txt.
Unlike ./crawler, it ignores redirects, robots.txt and ?queries, and takes every file for HTML.
"""

import shutil
import signal
import sys
import tempfile
from collections import deque
from pathlib import Path

import sh
from ada_url import URL

LIB = Path(__file__).resolve().parent.parent / "lib"
bash = sh.Command("bash").bake(_tty_out=False, _decode_errors="replace")


def crawl(start: URL, max_depth: int) -> None:
    scope = URL("./", start.href).href
    queue, seen = deque([(start, 0)]), {file_for(start)}
    while queue:
        page, depth = queue.popleft()
        print(depth, page.pathname)
        if not visit(page) or depth == max_depth:
            continue
        for link in links_in(page):
            if not link.href.startswith(scope):
                print("  outside", link.href)
            elif file_for(link) in seen:
                print("  seen", link.pathname)
            else:
                print("  queued", link.pathname)
                seen.add(file_for(link))
                queue.append((link, depth + 1))


def visit(page: URL) -> bool:
    body, file = scratch / "body", file_for(page)
    try:
        bash(LIB / "fetch.sh", page.hostname, page.port or 80, page.pathname, _out=body)
    except sh.ErrorReturnCode as error:
        print("  broken", error.stderr.decode().splitlines()[-1])
        print(page.host + page.pathname, file=broken)
        return False
    file.parent.mkdir(parents=True, exist_ok=True)
    body.rename(file)  # So a page is saved whole or not at all.
    return True


def links_in(page: URL) -> list[URL]:
    rows = bash(LIB / "links.sh", _in=[file_for(page).read_bytes()])
    values = [row.partition("=")[2] for row in rows.splitlines()]  # 3<tab>a<tab>href=b.html
    return [URL(value, page.href) for value in values if URL.can_parse(value, page.href)]


def file_for(page: URL) -> Path:
    """One page has one file: "#part" is left out, and notes/ is notes/index.html."""
    ending = "index.html" if page.pathname.endswith("/") else ""
    return folder / f"data/{page.host}{page.pathname}{ending}"


def on_signal(number: int, _frame: object) -> None:
    shutil.rmtree(scratch)
    signal.signal(number, signal.SIG_DFL)
    signal.raise_signal(number)  # Die of it, so that the caller sees why we ended.


if len(sys.argv) != 4 or not sys.argv[2].isdecimal():
    sys.exit(__doc__.splitlines()[0])
folder = Path(sys.argv[3])
folder.mkdir(parents=True, exist_ok=True)
with (
    open(folder / "brokenurls.txt", "w") as broken,
    tempfile.TemporaryDirectory(dir=folder) as name,
):
    scratch = Path(name)
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, on_signal)
    crawl(URL("http://" + sys.argv[1].removeprefix("http://")), int(sys.argv[2]))
