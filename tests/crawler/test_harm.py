"""A walk only reads, notices when its session ends, and ends where a site would go on for ever."""

import itertools
import signal
from calendar import month_name
from urllib.parse import parse_qs

import pytest

from support.commands import the_one_line, wait_until
from support.mirrors import files_in, mirror
from support.scripted import linking, redirect, reply, silence
from tcpcrawl import urls
from tcpcrawl.crawl.actions import objection_to
from tcpcrawl.page.links import Kind

COOKIE = ["--header", "Cookie: session=1"]
ACTIONS = """/logout /users/sign_out /Account/LogOff /wiki/Special:UserLogout /logout.php
    /?do=logout /wp-login.php?action=logout /index.php?title=A&action=rollback /a?token=x
    /post.php?_wpnonce=1 /item/1/delete /delete/7 /delete_user.php?id=1 /deleteItem?id=3
    /cart/clear /posts/my-post/delete/ /?delete=4 /admin.php?op=remove_user /blog/12/delete
    /items/delete-all /delete.html?id=2"""
PAGES = """/docs/delete/ /sql-delete.html /blog/delete-your-account /help/how-to-log-out
    /wiki/Delete /icons/logout.svg /search?q=delete /list?pageToken=x /catalogue /deleting-files
    /index.php?title=Deletion_policy /blocks/1
    /news/how-we-had-to-remove-a-server /?action=history"""


def test_which_urls_act():
    def acts(target):
        return bool(objection_to(urls.parse(f"localhost{target}"), Kind.PAGE))

    assert [each for each in ACTIONS.split() if not acts(each)] == []
    assert [each for each in PAGES.split() if acts(each)] == []


HOME = (
    linking("/logout", "/r", "/about-deleting.html", "/item/1")
    + '<a href=/item/1 data-method=delete><a href=/marked data-confirm="Sure?">'
    + "<a href=/quiet rel='external nofollow'><a href=/got data-method=get>"
)
HARMLESS = ["/", "/about-deleting.html", "/got", "/item/1", "/r"]


def walk(lab, command, url, *options, **how):
    if command == "crawler":
        return lab.crawl(url, "inf", *options, **how)
    if command == "mirror":
        return mirror(lab, url, *options, **how)
    return lab.run("tcpcrawl", command, url, *["-r"] * (command == "check"), *options, **how)


def asked(site):
    return sorted(target for target in site.asked() if "no-such-page" not in target)


@pytest.mark.parametrize("command", ["crawler", "check", "mirror", "focus"])
def test_with_a_login_no_command_follows_an_action(lab, serve, command):
    targets = [*HARMLESS, "/logout", "/marked", "/quiet", "/x?token=1"]
    site = serve({each: each for each in targets} | {"/": HOME, "/r": redirect("/x?token=1")})
    result = walk(lab, command, site.url, *COOKIE)
    assert asked(site) == HARMLESS
    assert "as it logs out" in result.stdout and "/logout" in result.stdout

    site.log.clear()
    walk(lab, command, site.url, *COOKIE, "--follow", "quiet|marked")
    assert asked(site) == sorted([*HARMLESS, "/marked", "/quiet"])


@pytest.mark.parametrize("command", ["crawler", "check", "mirror"])
def test_with_no_login_only_the_labs_crawler_follows_a_marked_link(one_lab, serve, command):
    targets = [*HARMLESS, "/logout", "/marked", "/quiet"]
    site = serve({each: each for each in targets} | {"/": HOME})
    walk(one_lab, command, site.url)
    assert set(targets) - set(site.asked()) == (set() if command == "crawler" else {"/marked"})


def test_a_staging_site_with_nofollow_on_every_page_is_checked_in_full(one_lab, serve):
    meta = '<meta name=robots content="noindex,nofollow">'
    site = serve({"/": meta + linking("a"), "/a": meta + linking("gone")})
    report = one_lab.check("-r", f"me:word@{site.host}", status=1)
    assert report.verdicts["/gone"] == "broken"


FORM = "<h1>Log in</h1><form method=post><input name=user><input type=password></form>"
REFUSALS = {"redirect": redirect("/login?next=/"), "form": FORM, "401": reply("", 401)}


@pytest.mark.parametrize("command", ["crawler", "check", "mirror"])
@pytest.mark.parametrize("refusal", REFUSALS.values(), ids=REFUSALS)
def test_a_session_that_ends_stops_the_walk(one_lab, serve, command, refusal):
    served = itertools.count()

    def page(request):
        number = request.target[1:]
        if not number.isdigit():
            return reply("", 404)
        return linking(int(number) + 1) if next(served) < 4 else refusal

    site = serve({"/": linking(1), "/login?next=/": FORM, None: page})
    assert "the session has ended" in walk(one_lab, command, site.url, *COOKIE, status=1).stderr
    assert not any(b"password" in content for content in one_lab.saved().values())


def test_one_page_for_other_users_does_not(one_lab, serve):
    pages = {"/": linking("a", "b", "staff"), "/a": "a", "/b": "b"}
    site = serve(pages | {"/staff": redirect("/login?next=/staff")})
    assert one_lab.check("-r", site.url, *COOKIE).verdicts["/staff"] == "unverified"


def calendar(request):
    view, year, month = request.target.split("/")[2:]
    later = f"{int(year) + int(month) // 12}/{int(month) % 12 + 1}"
    return f"<h1>{month_name[int(month)]} {year}</h1>" + linking(
        f"/t/{view}/{later}", f"/t/list/{year}/{month}"
    )


SESSIONS = itertools.count(10**12)
TRAPS = {
    "two views": ("t/grid/2027/1", calendar, 3500),
    "sessions": (
        "t/a",
        lambda r: f"<p>{r.target[3]}" + linking(*(f"{p}?SID={next(SESSIONS)}" for p in "abcde")),
        2000,
    ),
    "parameters": ("t/?q", lambda r: linking(f"{r.target}&p=2", f"{r.target}&p=3"), 2000),
    "deeper": ("t/", linking("deeper/"), 20),
    "deeper numbers": ("t/", lambda request: linking(f"{len(request.target)}/"), 70),
}


@pytest.mark.parametrize(("first", "answer", "most"), TRAPS.values(), ids=TRAPS)
def test_a_trap_is_cut_off_and_named(one_lab, serve, first, answer, most):
    site = serve({"/": linking(first), None: answer})
    one_lab.engine = "python"  # Its time for one page is the shorter.
    result = one_lab.crawl(site.url)
    assert "cut off as a trap" in result.stdout and "--follow-traps" in result.stdout
    assert len(site.asked()) <= most


def test_a_finite_depth_is_walked_in_full_and_a_cut_fails_a_mirror(one_lab, serve):
    site = serve({None: linking("deeper/")})
    one_lab.crawl(site.url, 30)
    assert len(one_lab.saved()) == 31
    assert "--follow-traps" in the_one_line(mirror(one_lab, site.url, status=1))
    result = mirror(one_lab, site.url, "--follow-traps", "--max-pages", 20, status=1)
    assert "--max-pages left out" in the_one_line(result) and len(files_in(one_lab)) == 20


def test_new_images_and_an_old_archive_are_no_trap(one_lab, serve):
    one_lab.engine = "python"
    comic = {f"/{n}": f"<img src=/{n}.png>" + linking(min(n + 1, 1200)) for n in range(1201)}
    months = [f"/{year}-{month:02}" for year in range(1990, 1996) for month in range(1, 13)]
    archive = {month: linking(later) for month, later in itertools.pairwise([*months, "/"])}
    one_lab.crawl(serve(comic | archive | {"/": linking(0, months[0])}).url)
    assert len(one_lab.saved()) == 1 + 1201 + 72


@pytest.mark.parametrize("command", ["crawler", "check", "mirror"])
def test_a_stripped_parameter_makes_one_url_of_many(one_lab, serve, command):
    def page(request):
        if "no-such" in request.target:
            return reply("", 404)
        n = parse_qs(request.target.partition("?")[2]).get("n", "0")[0]
        return f"page {n}" + linking(f"/a?sid={next(SESSIONS)}&n=1", f"/b;SID={next(SESSIONS)}")

    site = serve({None: page})
    walk(one_lab, command, site.url, "--strip-param", "sid")
    assert asked(site) == ["/", "/a?n=1", "/b"]


def test_robots_txt_cannot_hold_up_a_check_in_silence(one_lab, serve):
    def delay(seconds):
        return {"/robots.txt": reply(f"User-agent: *\nCrawl-delay: {seconds}", type="text/plain")}

    outside = serve(delay(3600))
    site = serve({"/": linking(f"{outside.url}x")})
    assert one_lab.check("-r", site.url).verdicts["/x"] == "unverified"
    with one_lab.start("tcpcrawl", "check", "-r", outside.url) as run:
        assert run.stderr.readline().startswith("Waiting 3,")
        run.kill()


def test_ctrl_c_gives_the_report_so_far(one_lab, serve):
    site = serve({"/": linking("gone", "a"), "/a": linking("stuck"), "/stuck": silence})
    with one_lab.start("tcpcrawl", "check", "-r", site.url, "--output", "report") as run:
        wait_until(lambda: "/stuck" in site.asked())
        run.send_signal(signal.SIGINT)
    report = (one_lab.home / "report").read_text()
    assert run.returncode == -signal.SIGINT
    assert "report is partial" in report and f"{site.url}gone" in report


def test_a_host_that_hangs_on_its_first_request_can_be_skipped(one_lab, serve):
    stuck, site = serve({"/robots.txt": silence}, address="127.0.0.2"), serve({"/": "page"})
    with one_lab.start("tcpcrawl", "focus", site.url, stuck.url, "--timeout", 100) as run:
        wait_until(lambda: stuck.log)
        one_lab.run("tcpcrawl", "skip", stuck.host)
        assert run.wait(50) == 0


def test_robots_txt_of_any_2xx_counts_and_gets_no_way_past_the_size_limit(one_lab, serve):
    rules = reply("User-agent: *\nDisallow: /no", 203, "text/plain")
    site = serve({"/robots.txt": rules, "/": linking("no")})
    one_lab.crawl(site.url)
    assert site.asked() == ["/"]
    large = serve({"/robots.txt": redirect("/"), "/": "x" * 5000})
    assert "body larger" in one_lab.crawl(large.url, 0, "--max-size", "1k", status=1).stderr


def test_a_sitemap_on_another_host_that_robots_txt_names(one_lab, serve):
    site, other = serve({"/": "x", "/listed": "x"}), serve({}, address="127.0.0.2")
    other.pages["/map.txt"] = reply(f"{site.url}listed", type="text/plain")
    site.pages["/robots.txt"] = reply(f"Sitemap: {other.url}map.txt", type="text/plain")
    one_lab.crawl(site.url, 0, "--sitemap")
    assert "listed.html" in one_lab.saved()
