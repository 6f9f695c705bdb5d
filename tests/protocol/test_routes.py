"""Which address is dialled. The resolver is a fake, and nothing here opens a connection."""

import socket

import pytest

from tcpcrawl import urls
from tcpcrawl.http.messages import Failure, Trouble
from tcpcrawl.http.routes import Router
from tcpcrawl.http.server import Server

PUBLIC = "93.184.216.34"
PRIVATE = [
    "127.0.0.1",
    "10.0.0.1",
    "192.168.0.1",
    "169.254.0.7",
    "0.0.0.0",
    "::1",
    "fe80::1",
    "::ffff:10.0.0.1",
]


@pytest.fixture
def names(monkeypatch):
    known = {"public.test": [PUBLIC]}

    def resolve(host, *_, **__):
        if host.decode() not in known:
            raise socket.gaierror
        return [(0, 0, 0, "", (address, 0)) for address in known[host.decode()]]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    monkeypatch.setattr("os.environ", {})
    return known


def ways(*typed):
    router = Router()
    return [router.way_to(urls.parse(each)) for each in typed]


@pytest.mark.parametrize("address", PRIVATE)
def test_a_public_start_never_leads_to_a_private_address(names, address):
    names |= {"inner.test": [address], "mixed.test": [address, PUBLIC]}
    _, inner, mixed = ways("public.test", "inner.test", "mixed.test")
    assert inner.trouble is Trouble.REFUSED
    assert [route.address for route in mixed.routes] == [PUBLIC]


def test_a_private_start_may_go_anywhere(names):
    names |= {"inner.test": ["10.0.0.1"], "localhost": ["127.0.0.1"]}
    assert not any(
        isinstance(way, Failure) for way in ways("inner.test", "public.test", "localhost")
    )


def test_no_such_host(names):
    assert ways("absent.test") == [Failure(Trouble.UNREACHABLE, "no such host")]


def test_each_address_is_tried_in_turn(names):
    names["localhost"] = ["::1", "127.0.0.1"]
    server = Server(*ways("localhost:81"))
    assert server.route == ("::1", 81, None)
    assert server.try_next_route(server.route)
    assert server.route == ("127.0.0.1", 81, None)
    assert not server.try_next_route(server.route)
