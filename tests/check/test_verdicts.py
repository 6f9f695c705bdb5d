"""What `tcpcrawl check` says of each kind of link."""

import itertools

import pytest

from support.realservers import free_port
from support.scripted import in_turn, linking, redirect, reply, silence, tls_context

PNG = reply("png", type="image/png")


def places(link):
    return [(each["page"].rpartition("/")[2], each["line"]) for each in link["referrers"]]


def test_one_url_is_asked_and_not_walked(one_lab, serve):
    site = serve({"/": linking("/gone")})
    result = one_lab.run("tcpcrawl", "check", site.url)
    assert result.stdout.startswith(f"ok {site.url} (status 200)\n")
    assert site.asked() == ["/"]
    result = one_lab.run("tcpcrawl", "check", f"{site.url}gone", status=1)
    assert result.stdout.startswith(f"broken {site.url}gone (status 404)\n")
    assert one_lab.check(f"{site.url}#no", status=1).verdicts == {"/#no": "missing-fragment"}
    assert not one_lab.folder.exists()


EVERY_KIND = """<html><head><meta name=robots content=nofollow>
<link rel=stylesheet href="/s.css"><link rel="preconnect" href="/never">
<script src=/3></script><style>
/* url(/never) */ p { color: red;
  background: url( "/5" ) }</style>
<meta http-equiv=Refresh content="0; URL='/6'">
<a rel=nofollow
   href="/8">x</a><!-- <a href=/never> -->
<img src=/9.png srcset="/9,a.png 1x,
  /10.png 2x">
<iframe src=/11></iframe><video poster=/11b><source src=/11c></video>
<p style="background: url(&quot;/12&quot;)"><svg><use href="/12b#icon"/></svg>
<form action=/13><form action=/never method=POST><form action=/needs-fields>
<link rev=made href=me@x>
<a href="mailto:a@b"></a><a href="javascript:x()"></a><img src="data:image/png;base64,AA">"""


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_every_kind_of_link_is_found_on_its_line(lab, serve, line_end):
    sheet = reply("a{}\n@import 'css2';b{c:url(#x)}".replace("\n", line_end), type="text/css")
    site = serve({"/": EVERY_KIND.replace("\n", line_end), "/s.css": sheet})
    site.pages["/needs-fields"] = reply("", 400)
    report = lab.check("-r", site.url, status=1)
    expected = {"/3": 3, "/5": 5, "/6": 6, "/8": 8, "/9.png": 9, "/9,a.png": 9, "/10.png": 10}
    expected |= {"/11": 11, "/11b": 11, "/11c": 11, "/12": 12, "/12b#icon": 12, "/13": 13}
    broken = {name: places(link) for name, link in report.links.items() if link["verdict"] != "ok"}
    assert broken == {name: [("", line)] for name, line in expected.items()} | {
        "/css2": [("s.css", 2)]
    }
    assert len(site.asked()) == len(set(site.asked())) and site.asked("HEAD") == []


@pytest.mark.parametrize("charset", ["utf-16", "shift_jis", "utf-8-sig"])
def test_lines_and_fragments_in_other_charsets(one_lab, serve, charset):
    page = '<p id="表示">\n<a href="#表示"></a>\n<p style="x:\'表\';\ny:url(/gone)">'
    page += "<a href=#%E8%A1%A8%E7%A4%BA>"
    label = charset.removesuffix("-sig")
    site = serve({"/": reply(page.encode(charset), type=f"text/html; charset={label}")})
    report = one_lab.check("-r", site.url, status=1)
    assert [name for name, verdict in report.verdicts.items() if verdict != "ok"] == ["/gone"]
    assert places(report.links["/gone"]) == [("", 4)]


def test_every_reference_is_listed_for_one_request(lab, serve):
    dead = linking("/gone")
    site = serve({"/": linking("a", "b", "c"), "/a": dead, "/b": dead, "/c": f"{dead}\n{dead}"})
    report = lab.check("-r", site.url, status=1)
    assert places(report.links["/gone"]) == [("a", 1), ("b", 1), ("c", 1), ("c", 2)]
    assert len(site.requests_for("/gone")) == 1


def test_a_page_with_two_urls_counts_once(one_lab, serve):
    page = linking("index.html", "gone")
    report = one_lab.check("-r", serve({"/": page, "/index.html": page}).url, status=1)
    assert (report.pages_walked, len(report.links["/gone"]["referrers"])) == (1, 1)


def test_fragments(lab, serve):
    good = [
        "",
        "top",
        "TOP",
        "id",
        "old",
        "a%20b",
        "x&amp;y",
        ":~:text=hi",
        "id:~:text=a",
        "/route",
    ]
    links = [f"p.html#{name}" for name in (*good, "gone", "ID", "field")]
    target = '<h1 id=id><a name="old"></a><p id="a b"><p id="x&amp;y"><input name=field>'
    other = serve({"/": "no ids"})
    links += [
        "moved#id",
        "moved#gone",
        "aimed#gone",
        "stub#id",
        "f.pdf#page=2",
        f"{other.url}#outside",
    ]
    site = serve(
        {
            "/": linking(*links),
            "/p.html": target,
            "/moved": redirect("p.html"),
            "/stub": "<meta http-equiv=refresh content='0; url=p.html'>",
            "/aimed": redirect("p.html#id"),
            "/f.pdf": reply("pdf", type="application/pdf"),
        }
    )
    report = lab.check("-r", site.url, status=1)
    bad = {name: verdict for name, verdict in report.verdicts.items() if verdict != "ok"}
    names = ("/p.html#gone", "/p.html#ID", "/p.html#field", "/moved#gone")
    assert bad == dict.fromkeys(names, "missing-fragment")
    assert len(site.requests_for("/p.html")) == 1


def test_errors_are_broken_on_the_site_and_unverified_outside(one_lab, serve):
    statuses = (204, 400, 401, 403, 404, 410, 500)
    pages = {f"/{status}": reply("", status) for status in statuses}
    pages |= {"/429": reply("", 429, retry_after=86400), "/slow": silence}
    outside = serve({f"/out{name}": answer for name, answer in pages.items()})
    links = [*pages, *(f"{outside.url}out{name}" for name in pages)]
    site = serve(pages | {"/": linking(*links, f"http://127.0.0.1:{free_port()}/out/down")})
    report = one_lab.check("-r", site.url, "--timeout", 2, status=1)
    by_verdict = {}
    for name, verdict in report.verdicts.items():
        by_verdict.setdefault(verdict, set()).add(name)
    assert by_verdict["ok"] == {"/", "/204", "/out/204"}
    assert by_verdict["broken"] == {"/400", "/404", "/410", "/500", "/slow", "/out/404", "/out/410"}
    assert len(by_verdict["unverified"]) == 10 and len(by_verdict) == 3


def test_what_is_broken_anywhere(lab, serve, authority):
    untrusted = serve({"/tls": "x"}, tls=tls_context(authority.issue_cert("127.0.0.1")))
    outside = serve({"/ping": redirect("/pong"), "/pong": redirect("/ping")})
    links = [f"{untrusted.url}tls", f"{outside.url}ping", f"{outside.url}pong", "http://[oops"]
    links.append("http://host.invalid/name")
    report = lab.check("-r", serve({"/": linking(*links)}).url, status=1)
    reasons = {
        link["reason"].partition(":")[0] for link in report.links.values() if "reason" in link
    }
    assert reasons == {"bad certificate", "redirect loop", "malformed URL", "no such host"}
    assert list(report.verdicts.values()) == ["broken"] * 5 + ["ok"]


def test_only_a_permanent_redirect_is_a_move(one_lab, serve):
    site = serve(
        {
            "/": linking("old#part", "temporary", "half", "dead"),
            "/old": redirect("/older", 301),
            "/older": redirect("/new", 308),
            "/temporary": redirect("/old"),
            "/half": redirect("/temporary", 301),
            "/dead": redirect("/gone", 301),
            "/new": "<p id=part>",
        }
    )
    links = one_lab.check("-r", site.url, status=1).links
    found = {
        name: (link["verdict"], link["status"], link.get("moved_to"))
        for name, link in links.items()
    }
    assert found == {
        "/": ("ok", 200, None),
        "/old#part": ("moved", 301, f"{site.url}new#part"),
        "/temporary": ("ok", 200, None),
        "/half": ("moved", 301, f"{site.url}temporary"),
        "/dead": ("broken", 404, None),
    }


def test_the_same_link_over_http_and_https_gets_two_verdicts(one_lab, serve):
    outside = serve({"/p": "x"})
    site = serve({"/": linking(f"{outside.url}p", f"https://{outside.host}/p")})
    result = one_lab.run("tcpcrawl", "check", "-r", site.url, "-v", "--timeout", 1)
    assert f"ok {outside.url}p " in result.stdout
    assert f"unverified https://{outside.host}/p " in result.stdout


def test_outside_links_are_asked_once_and_never_walked(one_lab, serve):
    rules = reply("User-agent: *\nDisallow: /private", type="text/plain")
    outside = serve({"/p": linking("/deeper"), "/robots.txt": rules})
    site = serve({"/": linking(f"{outside.url}p", f"{outside.url}p#a", f"{outside.url}private")})
    assert one_lab.check("-r", site.url, "--internal-only").verdicts == {"/": "ok"}
    assert outside.log == []
    report = one_lab.check("-r", site.url, "--ignore-robots", "--header", "X-Key: secret")
    assert report.verdicts == {"/private": "unverified", "/": "ok", "/p": "ok", "/p#a": "ok"}
    assert outside.asked() == ["/p"]
    assert not any("x-key" in request.headers for request in outside.log)


def test_files_are_asked_for_their_first_byte(one_lab, serve):
    def ranged(whole):
        return lambda request: whole if "range" not in request.headers else part

    part = reply("p", 206, type="image/png")
    pages = {"/a.png": ranged(PNG), "/empty.png": in_turn(reply("", 416), PNG), "/b.png": PNG}
    site = serve(pages | {"/": linking(*pages)})
    assert {link["status"] for link in one_lab.check("-r", site.url).links.values()} == {200}
    assert [len(site.requests_for(name)) for name in pages] == [1, 2, 1]


COUNTER = itertools.count(99)
APOLOGIES = {
    "always the same": "<h1>Sorry, no such page</h1>",
    "quotes the URL": lambda r: f"<p>We have no page {r.target}. Request {next(COUNTER)}.",
    "the home page": lambda request: request.site.pages["/"],
    "a redirect": redirect("/"),
}


@pytest.mark.parametrize("apology", APOLOGIES.values(), ids=APOLOGIES)
def test_soft_404(one_lab, serve, apology):
    home = linking("/real", "/missing", "/index.html", "/lost.png")
    site = serve({"/": home, "/real": "<p>We have a page here.", None: apology})
    report = one_lab.check("-r", site.url)
    flagged = [name for name, verdict in report.verdicts.items() if verdict != "ok"]
    assert flagged == ["/lost.png", "/missing"]
    assert report.verdicts["/missing"] == "soft-404"
    assert len(site.asked()) == len(set(site.asked()))
    one_lab.check("-r", site.url, "--fail-on", "soft-404", status=1)


def test_links_are_read_as_a_browser_reads_them(one_lab, serve):
    site = serve({"/a%20b": "x", "/lib/x": "x"})
    site.pages["/"] = "<base href=/lib/>" + linking("/a \nb", "127.0.0.1/x", "x")
    report = one_lab.check("-r", site.url, status=1)
    assert report.verdicts == {
        "/lib/127.0.0.1/x": "broken",
        "/": "ok",
        "/a%20b": "ok",
        "/lib/x": "ok",
    }
