"""Past a limit, one URL is refused with the reason and the crawl goes on, in bounded memory."""

import shutil
import time
import zlib
from itertools import repeat

import pytest

from support.scripted import APACHE, linking, reply

CAPPED = ["bash", "-c", 'ulimit -d 250000 -t 60; exec "$@"', "capped"]
MEGABYTE = bytes(10**6)


def streaming(start, pieces, pause=0):
    def answer(request):
        request.send(start)
        for piece in pieces():
            request.send(piece)
            time.sleep(pause)
        request.hang_up()

    return answer


def bomb():
    packer = zlib.compressobj(wbits=31)
    first, each = (packer.compress(MEGABYTE) + packer.flush(zlib.Z_FULL_FLUSH) for _ in range(2))
    return [first + each * 5000]


UNTIL_CLOSE = reply(content_length=None)
EXCESSES = {
    "a stated size": (
        streaming(reply(content_length=10**12), list),
        "body larger than 100,000,000",
    ),
    "an endless body": (streaming(UNTIL_CLOSE, lambda: repeat(MEGABYTE, 2000)), "body larger than"),
    "a gzip bomb": (
        streaming(reply(content_length=None, content_encoding="gzip"), bomb),
        "body larger than",
    ),
    "endless headers": (
        streaming(b"HTTP/1.1 200 OK\r\n", lambda: repeat(b"A: b\r\n" * 9999, 9999)),
        "headers larger than 64 KiB",
    ),
    "a trickling body": (streaming(UNTIL_CLOSE, lambda: repeat(b"x", 2000), 0.05), "slower than"),
    "a trickling head": (
        streaming(b"HTTP/1.1 200 OK\r\nA: ", lambda: repeat(b"x", 2000), 0.05),
        "slower than",
    ),
    "an unknown compression": (reply("x", content_encoding="br"), "compressed with br"),
}


@pytest.mark.parametrize(("answer", "reason"), EXCESSES.values(), ids=EXCESSES)
def test_an_excess(lab, serve, answer, reason):
    site = serve({"/": linking("x", "ok"), "/x": answer, "/ok": "ok"}, server=APACHE)
    assert (
        reason in lab.crawl(site.url, 1, "--timeout", 3, "--connections", 1, before=CAPPED).stdout
    )
    assert (sorted(lab.saved()), lab.broken()) == (["index.html", "ok.html"], ["/x"])
    assert (site.asked().count("/x"), lab.litter()) == (1, [])


def test_a_slow_but_steady_reply_outlasts_the_time_out(lab, serve):
    site = serve({"/": streaming(UNTIL_CLOSE, lambda: repeat(b"x" * 3000, 30), 0.1)})
    lab.crawl(site.url, 0, "--timeout", 2)
    assert len(lab.saved()["index.html"]) == 90000


def test_a_url_that_is_too_long_is_not_sent(lab, serve):
    site = serve({"/": linking("x" * 9000, "ok"), None: "page"})
    assert "URL longer than 8,000" in lab.crawl(site.url).stdout
    assert site.asked() == ["/", "/ok"]


def test_a_body_larger_than_memory_streams_to_disk(lab, serve):
    head = reply(type="text/plain", content_length=300 * 10**6)
    site = serve({"/big": streaming(head, lambda: repeat(MEGABYTE, 300))})
    lab.crawl(site.url + "big", 0, "--max-size", "1G", before=CAPPED)
    saved = lab.folder / "data" / site.host / "big"
    assert saved.stat().st_size == 300 * 10**6
    saved.unlink()


def test_memory_does_not_follow_bytes_fetched(one_lab, serve):
    def peak_kb(total):
        site = serve({"/": linking(*range(total)), None: "x" * 50_000}, server=APACHE)
        result = one_lab.crawl(site.url, before=["time", "-f", "%M"])
        assert f"Saved {total + 1:,} pages" in result.stdout
        return int(result.stderr)

    assert peak_kb(10_000) - peak_kb(1_000) < 25_000  # For 450,000 kB more.
    shutil.rmtree(one_lab.folder)


def test_a_large_flat_site_is_no_trap(one_lab, serve):
    links = [f"{year}/{month:02}" for year in range(1900, 2000) for month in range(1, 13)]
    one_lab.crawl(serve({"/": linking(*links), None: "page"}).url)
    assert len(one_lab.saved()) == 1201


def test_a_page_of_one_long_word_does_not_stall_the_search_for_traps(one_lab, serve):
    """As a page with a gene's sequence does."""

    def page(request):
        number = int(request.target.partition("=")[2] or 0)
        return linking(f"?p={min(number + 1, 10)}") + "ACGT" * 200_000

    one_lab.crawl(serve({None: page}).url, before=CAPPED)
    assert len(one_lab.saved()) == 11
