"""Which pages the crawler asks for. All is judged from the server's log."""

from tcpcrawl.lab.items.trial import CRAWLER, Mismatch, Trial, item, links, listed, page, unless
from tcpcrawl.lab.request import Request
from tcpcrawl.lab.running.job import ProgramRun
from tcpcrawl.lab.server import Reply
from tcpcrawl.lab.wording import Phrase

ANY_METHOD = ("GET", "HEAD")
_ALLOWED_WAYS = ("arguments", "variables", "file")


def plain_path(path: str) -> str:
    """Without the first slash. A folder and its index.html count as one."""
    path = "/" + path.removeprefix("/")
    return (path.removesuffix("index.html") if path.endswith("/index.html") else path)[1:]


def asked_for(run: ProgramRun, methods: tuple[str, ...] = ("GET",)) -> list[str]:
    return [plain_path(request.path) for request in run.requests if request.method in methods]


def missing(run: ProgramRun, *paths: str) -> Mismatch | None:
    absent = [f"/{path}" for path in paths if plain_path(path) not in asked_for(run)]
    return unless(not absent, Phrase("a-get-for", paths=listed(absent)), requests_in_words(run))


def unwanted(run: ProgramRun, *paths: str, methods: tuple[str, ...] = ("GET",)) -> Mismatch | None:
    extra = [f"/{path}" for path in paths if plain_path(path) in asked_for(run, methods)]
    return unless(not extra, Phrase("no-request-for", paths=listed(extra)), requests_in_words(run))


def requests_in_words(run: ProgramRun) -> Phrase:
    if malformed := next((request for request in run.requests if not request.method), None):
        return Phrase("a-malformed-request", request=malformed)
    paths = list(dict.fromkeys(request.path for request in run.requests))
    return Phrase("requests-for", paths=listed(paths)) if paths else Phrase("no-request")


def gets_of(run: ProgramRun, path: str) -> list[Request]:
    return [each for each in run.requests if (each.method, each.path) == ("GET", path)]


def repeated(run: ProgramRun, path: str, usual: int = 1) -> Mismatch | None:
    """`usual` is the number of GETs that this crawler spends on any page."""
    times = len(gets_of(run, path))
    return unless(times <= usual, Phrase("one-get-for", path=path), Phrase("of-them", number=times))


def _follow(trial: Trial, markup: str, *paths: str) -> ProgramRun:
    return trial.crawl({"": page(markup)} | dict.fromkeys(paths, page()))


def _check_either(trial: Trial, head: str, site: dict[str, Reply]) -> None:
    """A crawler that does not save css or js need not ask for it, so a text file stands by."""
    run = trial.crawl({"": page(head=head), **site})
    is_right = not site.keys().isdisjoint(asked_for(run, ANY_METHOD))
    first, second = site
    expected = Phrase("a-request-for-either", first=f"/{first}", second=f"/{second}")
    trial.check("followed", unless(is_right, expected, requests_in_words(run)))


@item("walk", CRAWLER)
def url_forms(trial: Trial) -> None:
    host, deep = trial.host, f"{trial.word()}/{trial.word()}.html"
    site = {"": page(), deep: page()}
    scheme, _, tail = trial.url().partition(host)
    # Each form differs in one thing from the one that works best.
    for title, url, path, weight in (
        ("host", scheme + host, "", 1),
        ("slash", f"{scheme}{host}/", "", 2),
        ("scheme", f"{'' if scheme else 'http://'}{host}{tail}", "", 1),
        ("page", trial.url(deep), deep, 2),
    ):
        trial.check(title, missing(trial.crawl(site, url=url), path), weight)
    if trial.dialect.way not in _ALLOWED_WAYS:
        trial.dialect = trial.dialect._replace(way="arguments")
        trial.check("way", missing(trial.crawl(site), ""), 6)


@item("walk", CRAWLER, "the-queue")
def depth(trial: Trial) -> None:
    chain, limit = ["", *trial.pages(6)], trial.number(3, 4)
    site = {path: page(trial.links(*chain[n + 1 : n + 2])) for n, path in enumerate(chain)}
    run = trial.crawl(site, limit)
    trial.check("goes-on", missing(run, *chain[:3]), 3)
    trial.check("stops", missing(run, *chain[:2]) or unwanted(run, chain[-1]), 3)
    trial.check("exact", missing(run, *chain[: limit + 1]) or unwanted(run, *chain[limit + 1 :]), 3)
    run = trial.crawl(site, 0)
    trial.check("zero", missing(run, "") or unwanted(run, *chain[1:]))


@item("walk", CRAWLER, "the-queue")
def breadth_first(trial: Trial) -> None:
    near, far = trial.pages(3), trial.pages(3)
    site = {"": page(trial.links(*near))} | dict.fromkeys(far, page())
    site |= {parent: page(trial.links(child)) for parent, child in zip(near, far, strict=True)}
    run = trial.crawl(site)
    order = [path for path in dict.fromkeys(asked_for(run)) if path in near + far]
    expected = Phrase("level-by-level", first=listed(near), second=listed(far))
    if absent := missing(run, *near, *far):
        trial.check("order", absent)
    else:
        is_right = set(order[: len(near)]) == set(near)
        trial.check("order", unless(is_right, expected, listed(order)), 1, "recursion")


@item("walk", CRAWLER, "relative-links")
def scope(trial: Trial) -> None:
    folder, (inside, above, abroad) = f"{trial.word()}/", trial.pages(3)
    markup = links(f"http://{trial.other_host}/{abroad}", trial.href(inside))
    run = _follow(trial, markup, inside, abroad)
    trial.check("other-host", missing(run, inside) or unwanted(run, abroad, methods=ANY_METHOD))

    outside = links(f"/{above}", f"../{above}", f"http://{trial.host}/{above}")
    site = dict.fromkeys([folder + inside, above], page())
    site[folder] = page(outside, trial.links(inside, folder=folder))
    # That it cannot start at a folder's own name is the business of url-forms.
    for start in (folder, f"{folder}index.html"):
        run = trial.crawl(site, url=trial.url(start))
        if not missing(run, folder):
            break
    # In which folder it looks for the link is the business of relative-links.
    absent = missing(run, inside if inside in asked_for(run) else folder + inside)
    trial.check("folder", absent or unwanted(run, above, methods=ANY_METHOD))


@item("walk", CRAWLER, "the-seen-set")
def fetch_once(trial: Trial) -> None:
    left, right, shared = trial.pages(3)
    # So long that a program which reads only the head leaves some unread, which the server sees.
    filler = "\n".join([" ".join(trial.words(5) * 20)] * 12)
    site = {
        "": page(trial.links(left, right), filler),
        left: page(trial.links(shared, shared, right), filler),
        right: page(trial.links(shared), links("/"), filler),
        shared: page(filler),
    }
    run = trial.crawl(site, 4)
    if absent := missing(run, left, right):
        trial.check("many-links", absent)
        return
    gets = gets_of(run, f"/{left}")  # The one page with a single link to it.
    whole, usual = sum(not each.is_cut_short for each in gets), min(len(gets), 2)
    trial.check("one-link", repeated(run, f"/{left}") if whole > 1 else None)
    twice = repeated(run, f"/{right}", usual) or repeated(run, f"/{shared}", usual)
    suspects = ["lost-in-subshell"] * ("subshell" not in trial.dialect.allowances)
    trial.check("many-links", twice, 2, *suspects)
    trial.check("start", repeated(run, "/", usual) or repeated(run, "/index.html", usual))


@item("links", CRAWLER, "links")
def a_links(trial: Trial) -> None:
    alone, first, second, titled, classed = paths = trial.pages(5)
    href = trial.href
    markup = (
        f'<a href="{href(alone)}">one</a>\n'
        f'<p><a href="{href(first)}">two</a> and <a href="{href(second)}">three</a></p>\n'
        f'<a href="{href(titled)}" title="next">four</a>\n'
        f'<a class="menu" href="{href(classed)}">five</a>'
    )
    run = _follow(trial, markup, *paths)
    trial.check("plain", missing(run, alone))
    trial.check("one-line", missing(run, first, second), 2, "greedy-links")
    trial.check("attributes", missing(run, titled, classed), 1, "greedy-value")


@item("links", CRAWLER, "links")
def link_tags(trial: Trial) -> None:
    style, following = f"{trial.word()}.css", f"{trial.word()}.html"
    head = (
        f'<link href="{trial.href(style)}" rel="stylesheet">\n'
        f'<link href="{trial.href(following)}" rel="next">'
    )
    site = {style: Reply(b"p { margin: 0 }\n", "text/css"), following: Reply(page().encode())}
    _check_either(trial, head, site)


@item("links", CRAWLER, "links")
def script_tags(trial: Trial) -> None:
    site = {
        f"{trial.word()}.js": Reply(b"var ready = true;\n", "text/javascript"),
        f"{trial.word()}.txt": Reply(b"var steady = true;\n", "text/plain"),
    }
    head = "\n".join(f'<script src="{trial.href(path)}"></script>' for path in site)
    _check_either(trial, head, site)


@item("links", CRAWLER, "links")
def single_quotes(trial: Trial) -> None:
    (path,) = trial.pages(1)
    trial.check(
        "followed", missing(_follow(trial, f"<a href='{trial.href(path)}'>link</a>", path), path)
    )


@item("links", CRAWLER, "relative-links")
def relative_links(trial: Trial) -> None:
    folder, (top, entry, beside, above) = f"{trial.word()}/", trial.pages(4)
    site = {
        "": page(links(top), trial.links(folder + entry)),
        folder + entry: page(links(beside, f"../{above}")),
    }
    run = trial.crawl(site | dict.fromkeys([top, folder + beside, above], page()))
    trial.check("top", missing(run, top))
    trial.check("beside", missing(run, folder + beside), 2)
    trial.check("above", missing(run, above))


@item("links", CRAWLER, "relative-links")
def absolute_links(trial: Trial) -> None:
    entry, paths = f"{trial.word()}/{trial.word()}.html", trial.pages(3)
    starts = {"slash": "/", "scheme": f"http://{trial.host}/", "host": f"{trial.host}/"}
    targets = map(str.__add__, starts.values(), paths)
    site = {"": page(trial.links(entry)), entry: page(links(*targets))}
    run = trial.crawl(site | dict.fromkeys(paths, page()))
    for title, path in zip(starts, paths, strict=True):
        trial.check(title, missing(run, path))


@item("links", CRAWLER, "links")
def split_tags(trial: Trial) -> None:
    first, second = paths = trial.pages(2)
    value = trial.href(second)
    markup = (
        f'<a\n  href="{trial.href(first)}"\n>one</a>\n<a href="{value[:-8]}\n{value[-8:]}">two</a>'
    )
    run = _follow(trial, markup, *paths)
    trial.check("tag", missing(run, first))
    trial.check("value", missing(run, second))
