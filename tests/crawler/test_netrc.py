"""~/.netrc is shared with mail and ftp programs, and whatever they keep there must not stop us."""

import base64

import pytest

from tcpcrawl.crawl.netrc import login_in_netrc

OURS, LOGIN = b"machine a.test login me password pw\n", ("me", "pw")
CASES = {
    "a port": (b"machine smtp.test port 587 login x password y\n" + OURS, LOGIN),
    "a port in ours": (b"machine a.test port 80 login me password pw", LOGIN),
    "a comment after a blank line": (b"\n# two words\n" + OURS, LOGIN),
    "an entry in a comment": (b"# machine a.test login x password y\n" + OURS, LOGIN),
    "a last macro": (OURS + b"macdef init\ncd pub", LOGIN),
    "an entry in a macro": (b"macdef m\nmachine a.test login x password y\n\n" + OURS, LOGIN),
    "Latin-1": (b"# caf\xe9\nmachine b login \xe9 password x\n" + OURS, LOGIN),
    "an open quote": (b'machine b login x password "y\n' + OURS, LOGIN),
    "many lines": (b"MACHINE A.test\r\n\tpassword pw\r\n\tLogin\r\nme\r\n", LOGIN),
    "quotes": (rb'machine a.test login "m e" password "#\"\\\t"', ("m e", '#"\\\t')),
    "a # inside a word": (b"machine a.test login me password p#w", ("me", "p#w")),
    "keywords as values": (b"machine a.test login default password login", ("default", "login")),
    "the first of two": (OURS + b"machine a.test login x password y", LOGIN),
    "the next host's password": (b"machine a.test login me machine b password y", ("me", "")),
    "the default's password": (b"machine a.test login me\ndefault password y", ("me", "")),
    "only a default": (b"default login x password y", None),
    "only others": (b"machine b login a.test pasword y", None),
}


@pytest.mark.parametrize(("content", "expected"), CASES.values(), ids=CASES)
def test_the_login_of_a_host(content, expected, tmp_path, monkeypatch):
    (tmp_path / "netrc").write_bytes(content)
    monkeypatch.setenv("NETRC", str(tmp_path / "netrc"))
    assert login_in_netrc("a.test") == expected


def test_a_password_is_sent_as_its_bytes(one_lab, serve):
    (one_lab.home / ".netrc").write_bytes(b"machine 127.0.0.1 port 80 login me password caf\xe9")
    site = serve({"/": "words"})
    assert one_lab.crawl(site.url, 0).stderr == ""
    assert base64.b64decode(site.log[-1].headers["authorization"].split()[1]) == b"me:caf\xe9"
