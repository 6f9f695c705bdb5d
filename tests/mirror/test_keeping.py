"""A mirror never loses what it had, and after any updates it is what a fresh one would be."""

import random
import shutil

import pytest

from support.commands import Lab, the_one_line, write_tree
from support.mirrors import GIF, WIDE_GIF, files_in, image, mirror
from support.realservers import public_folder
from support.scripted import linking, redirect, reply

TOPICS = {
    "owls": "owls hunt voles at night",
    "tides": "the ebb follows our moon",
    "boats": "a ketch has two masts",
    "nets": "herring nets need tar",
    "gulls": "gulls steal warm chips",
    "maps": "charts show every reef",
}
FORM = "<h1>Log in</h1><form><input type=password></form>"


def pages(frame="<nav>Harbour guide</nav>{}"):
    found = {f"/{name}": frame.format(f"<p>{text}") for name, text in TOPICS.items()}
    return found | {"/": frame.format(linking(*TOPICS) + "<img src=i.gif>"), "/i.gif": image()}


def everything(lab):
    originals = lab.home / "copy/.tcpcrawl/data"
    kept = {str(path): path.read_bytes() for path in originals.rglob("*") if path.is_file()}
    return files_in(lab) | kept


def inner(answer):
    return {f"/{name}": answer for name in TOPICS}


@pytest.fixture
def site(one_lab, serve):
    site = serve(pages())
    mirror(one_lab, site.url)
    return site


OUTAGES = {
    "login forms": (inner(FORM), "login form"),
    "login pages": (inner(lambda r: f"<p>Please log in to see {r.target}"), "much the same"),
    "for sale": (dict.fromkeys([*pages(), None], "<p>This domain is for sale"), "vanished"),
    "start to login": ({"/": redirect("/login/?next=/"), "/login/?next=/": FORM}, "to a login"),
    "start elsewhere": ({"/": redirect("/down/"), "/down/": "Back soon"}, "now redirects to"),
    "to one place": (inner(redirect("/soon")) | {"/soon": "Back soon"}, "now redirect to"),
    **{str(status): (inner(reply("", status)), f"status {status}") for status in (203, 204, 403)},
    "forbidden": ({"/robots.txt": reply("User-agent: *\nAllow: /$\nDisallow: /")}, "robots.txt"),
    "all gone": (inner(reply("", 404)), "vanished"),
}


@pytest.mark.parametrize(("change", "cause"), OUTAGES.values(), ids=OUTAGES)
def test_a_site_that_is_not_itself_changes_nothing(one_lab, site, change, cause):
    before = everything(one_lab)
    site.pages |= change
    assert cause in the_one_line(mirror(one_lab, site.url, "--prune", status=1))
    assert everything(one_lab) == before
    site.pages = pages()
    assert "0 written" in mirror(one_lab, site.url, "--prune").stdout


def test_force_accepts_it_and_undo_takes_it_back(one_lab, site):
    before, lexicon = everything(one_lab), one_lab.analyze("lexicon", "copy").stdout
    site.pages = {"/": "For sale" + linking("offer") + "<img src=i.gif>", "/offer": "Call us"}
    site.pages["/i.gif"] = image(WIDE_GIF)
    assert "--undo copy" in mirror(one_lab, site.url, "--prune", "--force").stdout
    assert sorted(after := files_in(one_lab)) == ["i.gif", "index.html", "offer.html"]
    mirror(one_lab, site.url, "--prune")  # It changes nothing, so it is not the one to undo.

    one_lab.run("tcpcrawl", "mirror", "--undo", "copy")
    assert everything(one_lab) == before
    assert one_lab.analyze("lexicon", "copy").stdout == lexicon
    one_lab.run("tcpcrawl", "mirror", "--undo", "copy")
    assert files_in(one_lab) == after


def test_undo_leaves_an_edited_file_and_needs_an_update(one_lab, site):
    assert "no update" in one_lab.run("tcpcrawl", "mirror", "--undo", "copy", status=1).stderr
    site.pages["/owls"] += " and mice"
    mirror(one_lab, site.url)
    write_tree(one_lab.home / "copy", {"owls.html": "mine"})
    assert "owls.html" in one_lab.run("tcpcrawl", "mirror", "--undo", "copy").stdout
    assert files_in(one_lab)["owls.html"] == b"mine"


def test_a_redesign_and_a_move_need_no_option(one_lab, site):
    frame = "<header>" + " ".join(f"menu{chr(97 + n)}" for n in range(26)) + "</header>{}"
    site.pages = pages(frame)
    mirror(one_lab, site.url, "--prune")
    assert b"menuz" in files_in(one_lab)["owls.html"]
    site.pages |= {f"/new/{name}": site.pages[f"/{name}"] for name in TOPICS}
    site.pages |= {f"/{name}": redirect(f"/new/{name}", 301) for name in TOPICS}
    site.pages["/"] = linking(*(f"new/{name}" for name in TOPICS))
    mirror(one_lab, site.url, "--prune")
    assert "owls.html" not in files_in(one_lab) and "new/owls.html" in files_in(one_lab)


@pytest.mark.parametrize(
    "refusal", [reply("", 403), FORM, redirect("/login?next=/owls"), redirect("/maintenance")]
)
def test_one_refusal_keeps_that_file_and_lets_the_rest_change(one_lab, site, refusal):
    before = files_in(one_lab)
    site.pages |= {"/owls": refusal, "/maintenance": "Back soon", "/maps": "new charts"}
    assert "/owls" in the_one_line(mirror(one_lab, site.url, "--prune", status=1))
    for options in (["--force"], []):
        mirror(one_lab, site.url, "--prune", *options)
        assert files_in(one_lab).items() >= (before | {"maps.html": b"new charts"}).items()
    assert "voles" not in one_lab.analyze("lexicon", "copy").stdout


def test_a_page_that_became_a_soft_404_is_gone(one_lab, site):
    site.pages[None] = "<h1>Sorry</h1> We cannot find that page."
    del site.pages["/owls"]
    mirror(one_lab, site.url)
    assert b"voles" in files_in(one_lab)["owls.html"]
    for _ in range(2):
        mirror(one_lab, site.url, "--prune")
        assert "owls.html" not in files_in(one_lab)


def test_results_on_a_read_only_disk_are_read(one_lab, site):
    one_lab.crawl(site.url)
    read_only = ["bwrap", "--ro-bind", "/", "/", "--dev", "/dev", "--bind"]
    with public_folder() as writable:
        how = {"before": [*read_only, writable, writable], "env": {"TMPDIR": str(writable)}}
        for folder in ("results", "copy"):
            assert "owls" in one_lab.run("tcpcrawl", "list", "done", "--dir", folder, **how).stdout
            assert "complete" in one_lab.run("tcpcrawl", "status", "--dir", folder, **how).stdout
            assert "1 voles" in one_lab.analyze("lexicon", "--dir", folder, **how).stdout


def random_answer(draw, names):
    words = " ".join("".join(draw.choices("abcdefgh", k=6)) for _ in range(5))
    html = f"<p>{words}" + linking(*draw.sample(names, 2))
    rarer = [reply(words, type="text/plain"), reply("%PDF", type="application/pdf"), image(GIF)]
    rarer += [reply("", 404), redirect(draw.choice(names), draw.choice([301, 302]))]
    return draw.choice([html] * 6 + rarer)


@pytest.mark.parametrize("seed", range(3))
def test_after_any_updates_all_is_as_after_a_fresh_run(tmp_path, serve, seed):
    draw, names = random.Random(seed), [f"/p{letter}" for letter in "abcdefghijklmnop"]
    lab, site = Lab(tmp_path, "python"), serve({})
    healthy = {name: random_answer(draw, names) for name in names}
    for step in range(5):
        for name in draw.sample(names, 3):
            healthy[name] = random_answer(draw, names)
        healthy["/"] = linking(*draw.sample(names, 14))
        had = files_in(lab) if step else {}
        if step % 2:
            outage = draw.choice([reply("", 500), reply("", 401), FORM, redirect("/login?next=/")])
            site.pages = healthy | dict.fromkeys(draw.sample(names, draw.choice([6, 16])), outage)
            lab.crawl(site.url)
            mirror(lab, site.url, "--prune", status=1)
            assert files_in(lab).keys() >= had.keys()
            assert all(b"password" not in files_in(lab)[name] for name in had)
        site.pages = dict(healthy)
        lab.crawl(site.url)
        mirror(lab, site.url, "--prune")

        fresh = Lab(tmp_path / "fresh", "python")
        shutil.rmtree(fresh.home, ignore_errors=True)
        fresh.home.mkdir()
        fresh.crawl(site.url)
        mirror(fresh, site.url)
        assert files_in(lab) == files_in(fresh)
        for job in (["lexicon"], ["show-outgoing-links"], ["lexicon", "copy"]):
            assert lab.analyze(*job).stdout == fresh.analyze(*job).stdout
