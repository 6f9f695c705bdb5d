"""Each short cut for speed gives what the long way gives."""

import random

from tcpcrawl import urls
from tcpcrawl.page.resolve import Resolver, UrlRules
from tcpcrawl.page.source import attributes_at, value_at
from tcpcrawl.urls import Malformed

PAGES = [
    *("http://a.test/", "http://a.test/x/y/z/?q=/r/", "http://a.test/x/v/p.html"),
    *("https://a.test/x/y/p", "http://b.test:81/x//y/"),
]


def test_pages_that_share_their_resolved_links():
    generator = random.Random(0)
    pieces = ["../", "../", "./", "..", "%2e%2e/", "http://", "https:", *"/\\x?: "]
    for _ in range(5000):
        link = "".join(generator.choices(pieces, k=generator.randrange(6)))
        for page in PAGES:
            try:
                expected = urls.resolve(page, link)
            except ValueError:
                expected = Malformed(link.strip())
            resolver = Resolver(urls.parse(page), None, "UTF-8", UrlRules())
            assert resolver.resolve(link) == expected, (page, link)


def test_the_place_of_a_value():
    generator = random.Random(0)
    pieces = [' href="x"', ' href=""', " HREF='y'", ' k="v"', ' k=" href="', ' data-href="z"']
    pieces += [*"\"'=/> ", " k=", " href"]
    for _ in range(5000):
        tag = "".join(generator.choices(pieces, k=generator.randrange(5)))
        page = f'text<a {tag.lstrip()} href="last">'.encode()
        if expected := attributes_at(page, 4).get(b"href"):
            assert value_at(page, 4, "href") == expected.value, page
