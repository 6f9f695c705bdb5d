"""--warc, read by warcio; and whole real sites, read by Chromium and held against wget."""

import gzip
import random
import re
import subprocess
import sys
from pathlib import Path
from urllib.parse import quote

import pytest
from warcio.archiveiterator import ArchiveIterator

from support.commands import ENVIRONMENT
from support.mirrors import GIF, files_in, image, mirror
from support.realservers import REAL_SITES, apache
from support.scripted import chunked, in_turn, linking, redirect, reply

NAMED_BY_A_SCRIPT = "bloomberg.png"  # On SQLite's start page. No mirror can know of it.
IMAGE_WIDTHS = "[...document.images].map(image => image.naturalWidth)"


def records_of(path):
    subprocess.run([Path(sys.executable).with_name("warcio"), "check", path], check=True)
    with open(path, "rb") as file:
        return {
            (each.rec_type, (each.rec_headers["WARC-Target-URI"] or "").rpartition("/")[2]): (
                each.http_headers and each.http_headers.get_statuscode(),
                each.content_stream().read(),
            )
            for each in ArchiveIterator(file, check_digests="raise")
        }


@pytest.mark.parametrize("name", ["a.warc", "a.warc.gz"])
def test_a_warc_holds_every_exchange_and_no_secret(one_lab, serve, name):
    page = linking("old", "gone")
    site = serve(
        {
            "/": chunked(
                gzip.compress(page.encode()), content_encoding="gzip", set_cookie="a=secret"
            ),
            "/old": redirect("/i.gif", x_note="\xe9"),
            "/i.gif": in_turn(image(etag='"1"'), reply("", 304)),
        }
    )
    mirror(one_lab, f"me:secret@{site.host}", "--warc", name, "--header", "X-Key: secret")
    records = records_of(one_lab.home / name)
    assert {target: found for (kind, target), found in records.items() if kind == "response"} == {
        "robots.txt": ("404", b"no"),
        "": ("200", page.encode()),
        "old": ("302", b"moved"),
        "gone": ("404", b"no"),
        "i.gif": ("200", GIF),
    }
    assert sum(kind == "request" for kind, _ in records) == 5
    stored = (one_lab.home / name).read_bytes()
    stored = gzip.decompress(stored) if name.endswith("gz") else stored
    assert b"secret" not in stored and b"Authorization" not in stored

    mirror(one_lab, site.url, "--warc", name)
    assert records_of(one_lab.home / name)["resource", "i.gif"] == (None, GIF)


def test_memory_does_not_follow_the_size_of_a_file(one_lab, serve):
    def large(request):
        request.send(reply(type="application/zip", content_length=300 << 20))
        for _ in range(300):
            request.send(bytes(1 << 20))
        request.hang_up()

    site = serve({"/": linking("large.zip"), "/large.zip": large})
    result = mirror(one_lab, site.url, before=["time", "-f", "%M"])
    assert (one_lab.home / "copy/large.zip").stat().st_size == 300 << 20
    (one_lab.home / "copy/large.zip").unlink()
    assert int(result.stderr) < 100_000


def shown(browser, url):
    """The text, the images, and the requests that failed. None leaves this machine."""
    tab, failed = browser.new_page(), []
    tab.route(lambda to: not to.startswith(("file:", "http://127.")), lambda route: route.abort())
    tab.route(f"**/{NAMED_BY_A_SCRIPT}", lambda route: route.abort())
    tab.add_init_script("Math.random = () => 0.5")  # SQLite shuffles its sponsors.
    tab.on("requestfailed", lambda sent: failed.append(sent.url))
    tab.on("response", lambda got: got.status >= 400 and failed.append(got.url))
    tab.goto(url)
    # A script of SQLite's hides its search menu unless the page came over http.
    facts = [tab.inner_text("body").replace("\nSearch\n", "\n"), tab.evaluate(IMAGE_WIDTHS)]
    names = {each.rpartition("/")[2] for each in failed} - {"favicon.ico"}
    tab.close()
    return facts, names


@pytest.mark.parametrize("root", REAL_SITES.values(), ids=REAL_SITES)
def test_a_real_site_opens_from_disk_as_it_did_live(one_lab, browser, root):
    with apache(root) as server:
        url = f"http://{server.host}/"
        mirror(one_lab, f"{url}index.html")
        wget = [
            "wget",
            "-q",
            "-r",
            "-l",
            "inf",
            "-np",
            "-p",
            "-nH",
            "-P",
            one_lab.home / "wget",
            url,
        ]
        assert subprocess.run(wget, env=ENVIRONMENT).returncode in (0, 8)
        files = files_in(one_lab)
        pages = sorted(name for name in files if name.endswith(".html") and "@" not in name)
        with_images = [
            name for name in pages if b"<img" in files[name] or b"<object" in files[name]
        ]
        draw = random.Random(1)
        sample = ["index.html", *draw.sample(pages, 4), *draw.sample(with_images, 3)]
        sample = [name for name in sample if name != "docs.html"]  # Its form needs http to show.
        live = [shown(browser, url + quote(name)) for name in sample]

    moved = (one_lab.home / "copy").rename(one_lab.home / "moved here")
    for name, (facts, failed) in zip(sample, live, strict=True):
        facts_from_disk, failed_from_disk = shown(browser, (moved / name).as_uri())
        assert facts_from_disk == facts and failed_from_disk <= failed, name
    theirs = {name.partition("?")[0] for name in files_in(one_lab, "wget")} - {"robots.txt"}
    assert theirs - {re.sub(r"@.*(?=\.\w+$)", "", name) for name in files} == set()
