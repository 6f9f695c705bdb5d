"""Which pages the crawler asks for. All is judged from the server's log."""

from tcpcrawl.lab.items.item import CRAWLER_WORKS, item
from tcpcrawl.lab.items.trial import Trial, expect, links, listed, page
from tcpcrawl.lab.running.job import Run
from tcpcrawl.lab.server import Reply


def asked_for(run: Run, methods: tuple[str, ...] = ("GET",)) -> list[str]:
    """Paths without the first slash, in order. A folder and its index.html count as one."""
    requests = (request for request in run.requests if request.method in methods)
    return [request.path[1:].removesuffix("index.html") for request in requests]


def expect_requests(run: Run, *paths: str) -> None:
    missing = [f"/{path}" for path in paths if path not in asked_for(run)]
    expect(not missing, f"a GET for {listed(missing)}", _requests_in_words(run))


def expect_no_requests(run: Run, *paths: str, methods: tuple[str, ...] = ("GET",)) -> None:
    extra = [f"/{path}" for path in paths if path in asked_for(run, methods)]
    expect(not extra, f"no request for {listed(extra)}", _requests_in_words(run))


def _requests_in_words(run: Run) -> str:
    if malformed := next((request for request in run.requests if request.problem), None):
        return f"a malformed request: {malformed}"
    paths = list(dict.fromkeys(request.path for request in run.requests))
    return f"requests for {listed(paths)}" if paths else "no request at all"


def _expect_followed(trial: Trial, markup: str, *paths: str) -> None:
    site = {"": page(markup)} | dict.fromkeys(paths, page())
    expect_requests(trial.crawl(site), *paths)


def _expect_either_asked_for(trial: Trial, head: str, site: dict[str, Reply]) -> None:
    """A crawler that does not save css or js need not ask for it, so a text file stands by."""
    run = trial.crawl({"": page(head=head), **site})
    expect(
        not site.keys().isdisjoint(asked_for(run, ("GET", "HEAD"))),
        f"a request for /{' or /'.join(site)}",
        _requests_in_words(run),
    )


@item(
    rule="URL may come with or without http://, and may be a host alone or name a page.",
    hint='Drop the scheme with ${url#http://}, then split at the first "/", if there is one.',
    needs=CRAWLER_WORKS,
)
def url_forms(trial: Trial) -> None:
    deep = f"{trial.word()}/{trial.word()}.html"
    site = {"": page(), deep: page()}
    for url, path in (
        (f"http://{trial.host}/", ""),
        (trial.host, ""),
        (f"{trial.host}/{deep}", deep),
    ):
        expect_requests(trial.crawl(site, url=url), path)


@item(
    rule="The start page has depth 0. Pages at depth DEPTH are saved, but their links are not "
    "followed.",
    hint="Keep each URL's depth with it, and read a page's links only while its depth < DEPTH.",
    needs=CRAWLER_WORKS,
)
def depth(trial: Trial) -> None:
    chain = ["", *trial.pages(5)]
    site = {path: page(links(*chain[number + 1 : number + 2])) for number, path in enumerate(chain)}
    for limit in (trial.number(2, 3), 0):
        run = trial.crawl(site, limit)
        expect_requests(run, *chain[: limit + 1])
        expect_no_requests(run, *chain[limit + 1 :])


@item(
    rule="Crawl breadth first: every page of one level comes before any page of the next.",
    hint="Use a queue: add links at its end, take from its front. Recursion goes depth first.",
    needs=CRAWLER_WORKS,
)
def breadth_first(trial: Trial) -> None:
    near, far = trial.pages(3), trial.pages(3)
    site = {"": page(links(*near))} | dict.fromkeys(far, page())
    site |= {parent: page(links(child)) for parent, child in zip(near, far, strict=True)}
    run = trial.crawl(site)
    expect_requests(run, *near, *far)
    order = [path for path in dict.fromkeys(asked_for(run)) if path in near + far]
    expect(
        set(order[: len(near)]) == set(near),
        f"{listed(near)} in any order, and only then {listed(far)}",
        listed(order),
    )


@item(
    rule="Ignore links that are not under URL: from HOST/docs/, go neither to another host nor "
    "to HOST/news.html.",
    hint="Make each link a full URL first. Then see whether it starts with URL's host and folder.",
    needs=CRAWLER_WORKS,
)
def scope(trial: Trial) -> None:
    folder, (inside, above, abroad) = f"{trial.word()}/", trial.pages(3)
    outside = links(f"/{above}", f"http://{trial.other_host}/{folder}{abroad}")
    site = dict.fromkeys([folder + inside, above, folder + abroad], page())
    run = trial.crawl(site | {folder: page(outside, links(inside))}, url=f"{trial.host}/{folder}")
    # In which folder it looks for the link is the business of relative-links.
    expect_requests(run, inside if inside in asked_for(run) else folder + inside)
    expect_no_requests(run, above, folder + abroad, methods=("GET", "HEAD"))


@item(
    rule="Follow href in <a>. A tag may have other attributes, and a line may hold several tags.",
    hint='In a regular expression, .* runs to the last quote of the line. Use [^"]* instead.',
    needs=CRAWLER_WORKS,
)
def a_links(trial: Trial) -> None:
    first, second, third = paths = trial.pages(3)
    markup = (
        f'<p><a href="{first}">one</a> and <a href="{second}" title="next">two</a></p>\n'
        f'<a class="menu" href="{third}">three</a>'
    )
    _expect_followed(trial, markup, *paths)


@item(
    rule="Follow href in <link>.",
    hint="Match <link as you match <a. Such tags stand in the page's head.",
    needs=CRAWLER_WORKS,
)
def link_tags(trial: Trial) -> None:
    style, following = f"{trial.word()}.css", f"{trial.word()}.html"
    head = f'<link href="{style}" rel="stylesheet">\n<link href="{following}" rel="next">'
    site = {style: Reply(b"p { margin: 0 }\n", "text/css"), following: Reply(page().encode())}
    _expect_either_asked_for(trial, head, site)


@item(
    rule="Follow src in <script>.",
    hint="A script's link is in src, not in href.",
    needs=CRAWLER_WORKS,
)
def script_tags(trial: Trial) -> None:
    site = {
        f"{trial.word()}.js": Reply(b"var ready = true;\n", "text/javascript"),
        f"{trial.word()}.txt": Reply(b"var steady = true;\n", "text/plain"),
    }
    head = "\n".join(f'<script src="{path}"></script>' for path in site)
    _expect_either_asked_for(trial, head, site)


@item(
    rule="A link may stand in single quotes as well as in double quotes.",
    hint="Match both href=\"...\" and href='...'.",
    needs=CRAWLER_WORKS,
)
def single_quotes(trial: Trial) -> None:
    (path,) = trial.pages(1)
    _expect_followed(trial, f"<a href='{path}'>link</a>", path)


@item(
    rule="A relative link, like b.html or ../c.html, starts from the folder of the page that "
    "holds it.",
    hint="Put the current page's folder, ${path%/*}/, in front, not the start page's.",
    needs=CRAWLER_WORKS,
)
def relative_links(trial: Trial) -> None:
    folder, (entry, beside, above) = f"{trial.word()}/", trial.pages(3)
    site = {
        "": page(links(folder + entry)),
        folder + entry: page(links(beside, f"../{above}")),
        folder + beside: page(),
        above: page(),
    }
    expect_requests(trial.crawl(site), folder + entry, folder + beside, above)


@item(
    rule="A link is absolute if it reads /a.html, http://HOST/a.html or, with the crawl's own "
    "host in front, HOST/a.html.",
    hint="Tell the three forms apart with a case statement, before you take a link for relative.",
    needs=CRAWLER_WORKS,
)
def absolute_links(trial: Trial) -> None:
    entry, paths = f"{trial.word()}/{trial.word()}.html", trial.pages(3)
    starts = ("/", f"http://{trial.host}/", f"{trial.host}/")
    site = {"": page(links(entry)), entry: page(links(*map(str.__add__, starts, paths)))}
    expect_requests(trial.crawl(site | dict.fromkeys(paths, page())), *paths)


@item(
    rule="A tag may span several lines, and so may a link's value.",
    hint="grep and sed see one line at a time. Join the lines first, and drop breaks in a value.",
    needs=CRAWLER_WORKS,
)
def split_tags(trial: Trial) -> None:
    first, second = paths = trial.pages(2)
    markup = f'<a\n  href="{first}"\n>one</a>\n<a href="{second[:4]}\n{second[4:]}">two</a>'
    _expect_followed(trial, markup, *paths)


@item(
    rule="Fetch no page twice, however many links lead to it.",
    hint="Mark a URL as seen when you queue it, the start page too. Read head and body in one go.",
    needs=CRAWLER_WORKS,
)
def fetch_once(trial: Trial) -> None:
    left, right, shared = trial.pages(3)
    # So long that a program which reads only the head leaves some unread, which the server sees.
    filler = "\n".join([" ".join(trial.words(5) * 20)] * 12)
    site = {
        "": page(links(left, right), filler),
        left: page(links(shared, shared, right), filler),
        right: page(links(shared, "/"), filler),
        shared: page(filler),
    }
    run = trial.crawl(site, 4)
    expect_requests(run, left, right, shared)
    gets = [request for request in run.requests if request.method == "GET"]
    usual = asked_for(run).count(left)  # The one page with a single link to it.
    for path in sorted({request.path for request in gets if request.status == 200}):
        these = [request for request in gets if request.path == path]
        whole = sum(not request.is_cut_short for request in these)
        expect(whole <= 1 and len(these) <= usual, f"one GET for {path}", f"{len(these)} of them")
