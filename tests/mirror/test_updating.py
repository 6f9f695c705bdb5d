"""A mirror's later runs: updates, failures, skeletons, and the user's own files."""

import hashlib
import shutil
import signal

import pytest

from support.commands import the_one_line, wait_until, write_tree
from support.mirrors import GIF, WIDE_GIF, files_in, image, mirror
from support.scripted import after, linking, redirect, reply, then_close


def tagged(body, type="text/html"):
    body = body.encode() if isinstance(body, str) else body
    tag = f'"{hashlib.sha256(body).hexdigest()}"'

    def answer(request):
        request.status = 304 if request.headers.get("if-none-match") == tag else 200
        return reply(body * (request.status == 200), request.status, type, etag=tag)

    return answer


@pytest.fixture
def site(serve):
    return serve(
        {
            "/": tagged(linking("/ação", "/old", "/d/b") + "<img src=/i.gif>"),
            "/a%C3%A7%C3%A3o": tagged(linking("/", "/later")),
            "/old": redirect("/d/b"),
            "/d/b": tagged("bee"),
            "/i.gif": tagged(GIF, "image/gif"),
        }
    )


def test_a_moved_mirror_is_updated_by_conditional_requests(lab, site):
    mirror(lab, site.url, folder="first")
    before, asked = files_in(lab, "first"), sorted(site.asked())
    shutil.copytree(lab.home / "first", lab.home / "copy", copy_function=shutil.copyfile)
    shutil.rmtree(lab.home / "first")
    site.log.clear()
    assert "0 written, 4 as they were" in mirror(lab, site.url).stdout
    assert files_in(lab) == before and sorted(site.asked()) == asked
    assert [request.status for request in site.log if hasattr(request, "status")] == [304] * 4


def test_pruning_gives_the_same_site_as_a_fresh_mirror(one_lab, site):
    mirror(one_lab, site.url)
    del site.pages["/d/b"]
    site.pages |= {"/later": "new", "/i.gif": tagged(WIDE_GIF, "image/gif")}
    assert "1 from earlier runs kept" in mirror(one_lab, site.url).stdout
    assert files_in(one_lab)["d/b.html"] == b"bee"
    site.pages["/later"] = image()
    mirror(one_lab, site.url, "--prune")
    mirror(one_lab, site.url, folder="fresh")
    assert files_in(one_lab) == files_in(one_lab, "fresh")
    assert not (one_lab.home / "copy/d").exists()
    assert "bee" not in one_lab.analyze("lexicon", "copy").stdout


def test_the_start_page_keeps_its_name_under_its_other_url(one_lab, serve):
    site = serve({"/": "home", "/index.html": "home"})
    mirror(one_lab, site.url)
    mirror(one_lab, f"{site.url}index.html", "--prune")
    assert files_in(one_lab) == {"index.html": b"home"}


@pytest.mark.parametrize("target", ["/a%C3%A7%C3%A3o", "/i.gif", "/old"])
@pytest.mark.parametrize("failure", [then_close(reply("half", content_length=8)), reply("", 500)])
def test_a_failure_keeps_the_good_copy_and_prunes_nothing(one_lab, site, target, failure):
    site.pages["/later"] = "reached only through the page that will fail"
    mirror(one_lab, site.url)
    before, site.pages[target] = files_in(one_lab), failure
    result = mirror(one_lab, site.url, "--prune", status=1)
    assert "incomplete" in the_one_line(result) and target in result.stdout
    assert files_in(one_lab) == before


@pytest.mark.parametrize("how", [signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_update_changes_nothing_and_can_be_resumed(one_lab, serve, how):
    names = [f"/{number}.gif" for number in range(20)]
    site = serve({"/": linking(*names)} | dict.fromkeys(names, image()))
    mirror(one_lab, site.url)
    before = files_in(one_lab)
    site.pages |= dict.fromkeys(names, after(0.1, image(WIDE_GIF)))
    site.log.clear()
    with one_lab.start(
        "tcpcrawl", "mirror", site.url, "copy", "--prune", "--connections", 1
    ) as run:
        wait_until(lambda: len(site.asked()) > 6)
        run.send_signal(how)
    assert files_in(one_lab) == before
    assert (
        "tcpcrawl mirror --resume copy" in one_lab.run("tcpcrawl", "status", "--dir", "copy").stdout
    )

    one_lab.run("tcpcrawl", "mirror", "--resume", "copy")
    assert files_in(one_lab) == before | {name[1:]: WIDE_GIF for name in names}
    assert len(site.asked()) <= 21 + 2


def test_the_users_files_are_never_replaced_or_removed(one_lab, site):
    own = {"index.html": b"mine", "d": b"a file", "notes/a.txt": b"mine"}
    write_tree(one_lab.home / "copy", own)
    (one_lab.home / "copy/i.gif").symlink_to(one_lab.home / "elsewhere")
    assert "copy/index-" in mirror(one_lab, site.url).stdout
    assert not (one_lab.home / "elsewhere").exists()

    write_tree(one_lab.home / "copy", edited := {"ação.html": b"edited"})
    for change in (tagged("changed"), reply("", 404)):
        site.pages["/a%C3%A7%C3%A3o"] = change
        assert "as you changed them" in mirror(one_lab, site.url, "--prune").stdout
        assert files_in(one_lab).items() >= (own | edited).items()


def test_deleted_files_come_back(one_lab, site):
    mirror(one_lab, site.url)
    before = files_in(one_lab)
    shutil.rmtree(one_lab.home / "copy/d")
    (one_lab.home / "copy/i.gif").unlink()
    mirror(one_lab, site.url)
    assert files_in(one_lab) == before


def test_a_link_that_leads_to_no_file_is_reported(one_lab, site):
    mirror(one_lab, site.url)
    (one_lab.home / "copy/i.gif").unlink()
    (one_lab.home / "copy/i.gif").mkdir()
    assert the_one_line(mirror(one_lab, site.url, status=1)).endswith("lead to no file: i.gif")


def test_a_skeleton_is_filled_later_and_never_empties_a_mirror(one_lab, site):
    mirror(one_lab, site.url, folder="full")
    full = files_in(one_lab, "full")
    site.log.clear()
    mirror(one_lab, site.url, "--skeleton")
    assert files_in(one_lab) == dict.fromkeys(full, b"") and "/i.gif" not in site.asked()
    mirror(one_lab, site.url)
    assert "real mirror" in the_one_line(mirror(one_lab, site.url, "--skeleton", status=1))
    assert files_in(one_lab) == full


def test_a_mirror_serves_one_site_and_no_other_command(one_lab, site, serve):
    mirror(one_lab, site.url)
    before = files_in(one_lab)
    result = mirror(one_lab, serve({"/": "other"}).url, "--prune", status=1)
    assert f"a mirror of {site.host}/" in the_one_line(result)
    assert "is a mirror" in one_lab.crawl(site.url, 1, "--dir", "copy", status=2).stderr
    for place in (["copy"], ["--dir", "copy"]):
        assert one_lab.analyze("lexicon", *place).stdout == "5 link\n1 bee\n"
    assert files_in(one_lab) == before


@pytest.mark.parametrize(
    ("arguments", "status", "cause"),
    [
        (["localhost:1"], 2, "DIR is missing"),
        (["localhost:1", "/dev/null"], 1, "not a folder"),
        (["--resume", "copy"], 1, "no unfinished crawl"),
        (["localhost:1", "copy", "--warc", "no/such.warc"], 1, "cannot write"),
    ],
)
def test_wrong_mirror_calls(one_lab, arguments, status, cause):
    assert cause in one_lab.run("tcpcrawl", "mirror", *arguments, status=status).stderr


def test_one_page_for_all_urls_is_no_error_page_for_the_404_in_a_script_s_name(one_lab, serve):
    shell = "<script src=/app.a404f.js></script>Harbour tide tables" + linking("tides")
    site = serve({"/app.a404f.js": reply("1", type="text/javascript"), None: shell})
    mirror(one_lab, site.url)
    assert (one_lab.home / "copy/tides.html").is_file()
