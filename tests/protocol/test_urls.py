"""URLs as people type them."""

import pytest

from tcpcrawl import urls


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("example.org", "http://example.org/"),
        (" localhost:8080/docs/ ", "http://localhost:8080/docs/"),
        ("HTTPS://Example.org:443/a/../b#c", "https://example.org/b"),
        ("http:/example.org/a", "http://example.org/a"),
        ("//example.org", "http://example.org/"),
        ("me:pw@example.org/a@b", "http://example.org/a@b"),
        ("[::1]:81", "http://[::1]:81/"),
    ],
)
def test_parse(typed, url):
    assert str(urls.parse(typed)) == url


def test_spellings_share_a_key_unless_they_mean_something_else():
    assert urls.parse("http://h/%61%7e%c3%a9").key == urls.parse("https://h/a~é").key
    assert urls.parse("h/%C3%a9%c3%A9%2f").key == urls.parse("h/%C3%A9é%2F").key
    assert urls.parse("h/a%2Fb").key != urls.parse("h/a/b").key
