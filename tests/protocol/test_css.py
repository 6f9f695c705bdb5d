"""The URLs of a stylesheet, by CSS Syntax Level 3."""

import tracemalloc

import pytest

from support.mirrors import image, mirror
from support.scripted import reply
from tcpcrawl.page.css import urls_in_css


@pytest.mark.parametrize(
    ("css", "links"),
    [
        (r"a{b:url(images\db01.png)}", ["images\ufffd.png"]),
        ("url(a\\0 b) url('\\dfff\0') url(\\110000)", ["a\ufffdb", "\ufffd\ufffd", "\ufffd"]),
        ("URL( a\\)b ) u\\72l('c\\\r\nd') url(e", ["a)b", "cd", "e"]),
        ("/* url(a) */ 'url(b)' my-url(c) #url(d) url\\(e) url(#f) url()", []),
        (r".a\"b{c:url(d)}", ["d"]),
        ("url(a b) url(c'd) url('cut\n) url(e)", ["e"]),
        ("@import/**/'a' x;@import url(b);c{content:'d'}@import;'e'", ["a", "b"]),
        ("@namespace svg url(a);@namespace url('b');c{d:url(e)}", ["e"]),
        ("image-set('a' 1x, 'b' type('image/png'), url(c) 2x) 'd'", ["a", "b", "c"]),
    ],
)
def test_urls(css, links):
    assert [span.link for span in urls_in_css(css)] == links


def test_a_large_stylesheet_takes_a_small_multiple_of_its_size():
    css = ".a > b:hover { margin: 0 auto; color: #fff; background: url(a.png) }\n" * 5000
    tracemalloc.start()
    try:
        assert len(urls_in_css(css)) == 5000
        kept, most = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert most < 5 * len(css)
    assert kept < len(css)


def test_an_escape_that_is_no_character_is_asked_for_as_a_browser_does(one_lab, serve):
    css = r"a { background: url(images\db01.png) }"
    site = serve(
        {
            "/": f"<link rel=stylesheet href=s.css><style>{css}</style><p style='{css[3:-1]}'>",
            "/s.css": reply(css, type="text/css"),
            "/images%EF%BF%BD.png": image(),
        }
    )
    mirror(one_lab, site.url)
    assert site.asked().count("/images%EF%BF%BD.png") == 1
    assert set(one_lab.check("-r", site.url).verdicts.values()) == {"ok"}
