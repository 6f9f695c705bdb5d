"""RFC 6265, the limits on top of it, and cookie files."""

import pytest

from support.scripted import linking, redirect
from tcpcrawl.crawl.cookies import MAX_COOKIES, MAX_DOMAIN_SIZE, Cookies
from tcpcrawl.http.messages import Page, Request
from tcpcrawl.urls import parse

HERE = "www.site.test/dir/page"
PAST, FUTURE = "Thu, 01 Jan 1970 00:00:00 GMT", "Fri, 31 Dec 9999 23:59:59 GMT"


def given(url, *lines, to=None):
    cookies = to or Cookies()
    cookies.take_from(Page(Request(parse(url)), 200, {"set-cookie": "\n".join(lines)}))
    return cookies


@pytest.mark.parametrize(
    ("setter", "attributes", "asker", "is_sent"),
    [
        ("localhost:8080", "Domain=localhost", "localhost:9090", True),
        ("intranet", "Domain=.INTRANET", "intranet", True),
        ("127.0.0.1", "Domain=127.0.0.1", "127.0.0.1", True),
        ("127.0.0.1", "Domain=0.0.1", "127.0.0.1", False),
        ("[::1]:81", "", "[::1]:81", True),
        (HERE, "Domain=", HERE, True),
        (HERE, "Domain", HERE, True),
        (HERE, "Domain=.", HERE, True),
        (HERE, "Domain=", f"sub.{HERE}", False),
        (HERE, "Domain=site.test; Domain=", "site.test/dir", True),
        (HERE, "Domain=site.test", "badsite.test/dir", False),
        (HERE, "Domain=other.test", "other.test/dir", False),
        (HERE, "Domain=test", HERE, False),
        (HERE, "", "www.site.test/directory", False),
        (HERE, "Path=nonsense", "www.site.test/dir/x?y", True),
        (HERE, "Path=/else; path = /", "www.site.test", True),
        (HERE, "Secure", HERE, False),
        (HERE, "Secure", f"https://{HERE}", True),
        (HERE, "Version=x; Port=1", HERE, True),
        *((HERE, f"Max-Age{bad}", HERE, True) for bad in ("", "=", "=soon", "=1.5", "=-", "=\xb2")),
        (HERE, f"Max-Age={'9' * 5000}", HERE, True),
        (HERE, "Max-Age=0", HERE, False),
        (HERE, f"Max-Age=-1; Expires={FUTURE}", HERE, False),
        (HERE, f"Max-Age=600; Expires={PAST}", HERE, True),
        (HERE, f"Max-Age=x; Expires={PAST}; Expires=never", HERE, False),
        (HERE, f"Expires={FUTURE}", HERE, True),
        *((HERE, f"Expires{bad}", HERE, True) for bad in ("", "=", "=0", "=-1", "=Session")),
        (HERE, "Expires=31 Feb 1999 00:00:00", HERE, True),
        (HERE, "Expires=1 Foo 1999 00:00:00", HERE, True),
        (HERE, "Expires=1 Jan 1600 00:00:00", HERE, True),
        (HERE, "Expires=Sunday, 06-Nov-94 08:49:37 GMT", HERE, False),
        (HERE, "Expires=Sun Nov  6 08:49:37 1994", HERE, False),
        (HERE, "Expires=06-Nov-69 08:49:37", HERE, True),
    ],
    ids=lambda value: str(value)[:40],
)
def test_where_a_cookie_is_sent(setter, attributes, asker, is_sent):
    header = given(setter, f"a=1; {attributes}").header_for(parse(asker))
    assert header == ("a=1" if is_sent else "")


def test_values_go_back_as_they_came_with_longer_paths_first():
    lines = ('z = "x, y=\xe0\xa0" ; Path=/', "e=; Path=/", "a=1", "bare", "=v", "cr=a\rb")
    cookies = given(HERE, *lines, f"big={'x' * 4094}")
    assert cookies.header_for(parse(HERE)) == 'a=1; z="x, y=\xe0\xa0"; e='


def test_only_a_change_raises_the_version_and_only_a_new_cookie_makes_a_giver():
    cookies, versions = Cookies(), []
    for page, line in enumerate(["a=1", "a=1; Max-Age=600", "a=2", *["a=; Max-Age=0"] * 2]):
        versions.append(given(f"site.test/{page}", line, to=cookies).version)
    assert (versions, cookies.givers) == ([1, 1, 2, 3, 3], {"site.test/0"})


@pytest.mark.parametrize("value", ["1", "x" * 200], ids=["short", "long"])
def test_a_flood_of_cookies_spares_the_first_the_last_and_those_of_a_file(value):
    cookies = Cookies()
    cookies.load("".join(f"site.test\tFALSE\t/\tFALSE\t0\town{n}\t1\n" for n in range(100)))
    for number in range(400):
        given("site.test", f"c{number}={value}", to=cookies)
    header = cookies.header_for(parse("site.test"))
    names = {pair.partition("=")[0] for pair in header.split("; ")}
    assert names >= {"c0", "c399", *(f"own{n}" for n in range(100))}
    assert len(names) <= 100 + MAX_COOKIES
    assert len(header) <= MAX_DOMAIN_SIZE


def test_a_cookie_file():
    cookies = Cookies()
    cookies.load(
        "\ufeff# Netscape HTTP Cookie File\r\n\r\n"
        "#HttpOnly_.site.test\tTRUE\t/\tFALSE\t0\tsession\tà b\r\n"
        "site.test\tFALSE\t/\tTRUE\t253402300799.5\tsecure\t1\r\n"
        "site.test\tFALSE\t/\tFALSE\t1\texpired\t1\r\n"
        "site.test:8080\tfalse\t/\tfalse\t\tempty\r\n"
    )
    assert cookies.header_for(parse("https://site.test")) == "session=\xc3\xa0 b; secure=1; empty="
    assert cookies.header_for(parse("www.site.test")) == "session=\xc3\xa0 b"
    assert cookies.header_for(parse("other.test")) == ""
    given("site.test", "session=new; Domain=site.test", to=cookies)
    assert cookies.header_for(parse("www.site.test")) == "session=new"


@pytest.mark.parametrize(
    "line",
    [
        "id=SECRET",
        '[{"name": "id", "value": "SECRET"}]',
        "site.test FALSE / FALSE 0 id SECRET",
        "site.test\tFALSE\t/\tFALSE\tsoon\tid\tSECRET",
        "site.test\tFALSE\t/\tFALSE\t0\tid\tSECRET\0",
    ],
)
def test_a_bad_line_of_a_cookie_file_is_named_and_not_shown(line):
    with pytest.raises(ValueError, match="line 2 is not a cookie") as raised:
        Cookies().load(f"# A comment\n{line}")
    assert "SECRET" not in str(raised.value)


def test_a_cookie_with_odd_attributes_opens_the_door(one_lab, serve):
    give = redirect("/in", set_cookie="a=1; Domain=localhost; Max-Age=; Expires")
    site = serve({"/": linking("in"), "/in": lambda r: "in" if "cookie" in r.headers else give})
    one_lab.crawl(f"localhost:{site.port}")
    assert (one_lab.saved()["in.html"], one_lab.broken()) == (b"in", [])
