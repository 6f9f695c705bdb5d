"""Which address is dialled. The resolver is a fake, and only loopback servers are connected to."""

import socket
import threading

import pytest

from tcpcrawl import urls
from tcpcrawl.engines import engine_named
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Request
from tcpcrawl.http.routes import Router
from tcpcrawl.shell import open_shell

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
    """Each name's addresses. An Event stands for a name server that hangs until it is set."""
    known = {}
    for_addresses = socket.getaddrinfo

    def resolve(host, *others, **__):
        if isinstance(host, str):
            return for_addresses(host, *others)
        answer = known.get(host.decode())
        if isinstance(answer, threading.Event):
            answer.wait()
        if not isinstance(answer, list):
            raise socket.gaierror(answer if isinstance(answer, int) else socket.EAI_NONAME, "")
        return [(0, 0, 0, "", (address, 0)) for address in answer]

    monkeypatch.setattr(socket, "getaddrinfo", resolve)
    yield known
    for answer in known.values():
        if isinstance(answer, threading.Event):
            answer.set()


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def engine(tmp_path):
    with open_shell(str(tmp_path)) as shell:
        yield engine_named("shell", shell)


def ways(*answers, **options):
    router = Router(**options)
    return [router.way_to(urls.parse("site.test:81"), addresses) for addresses in answers]


def next_pages(fetcher):
    while not (ready := fetcher.poll(0.05)):
        pass
    return dict(ready)


@pytest.mark.parametrize("address", PRIVATE)
def test_a_public_start_never_leads_to_a_private_address(address):
    _, inner, mixed = ways([PUBLIC], [address], [address, PUBLIC])
    assert inner.cause is Cause.PRIVATE_ADDRESS
    assert [route.address for route in mixed.routes] == [PUBLIC]


@pytest.mark.parametrize("address", PRIVATE)
def test_private_addresses_can_be_barred_from_the_start(address):
    inner, mixed = ways([address], [address, PUBLIC], allow_private=False)
    assert inner.cause is Cause.PRIVATE_ADDRESS
    assert "--allow-private" in inner.reason
    assert [route.address for route in mixed.routes] == [PUBLIC]


def test_a_private_start_may_go_anywhere():
    assert not any(isinstance(way, Failure) for way in ways(["10.0.0.1"], [PUBLIC], ["127.0.0.1"]))


def test_the_two_families_of_addresses_take_turns():
    (way,) = ways(["::1", "fd00::2", "fd00::3", "127.0.0.1", "127.0.0.2"])
    order = [route.address for route in way.routes]
    assert order == ["::1", "127.0.0.1", "fd00::2", "127.0.0.2", "fd00::3"]


@pytest.mark.parametrize("engine_name", ["shell", "python"])
def test_addresses_that_refuse_or_stay_silent_cost_no_time_out(names, engine, serve, engine_name):
    site = serve({None: "page"})
    names["site.test"] = ["127.0.0.2", "127.0.0.3", "127.0.0.1"]
    # Once a listener's queue is full, the kernel leaves further connections unanswered.
    with (
        socket.create_server(("127.0.0.3", site.port), backlog=0) as full,
        socket.create_connection(full.getsockname()),
    ):
        fetcher = LocalFetcher(engine_named(engine_name, engine.shell), Router(), 6, 3600)
        fetcher.submit(0, Request(urls.parse(f"site.test:{site.port}")))
        assert next_pages(fetcher)[0].is_ok
    assert site.asked() == ["/"]


@pytest.mark.parametrize(
    ("setting", "host", "is_exempt"),
    [
        ("127.0.0.0/8", "127.1.2.3:81", True),
        ("127.0.0.0/24", "127.1.2.3", False),
        ("a.test ::1", "[::1]:81", True),
        ("[::1]:81", "[::1]:81", True),
        ("fd00::/8", "[fd00::5]", True),
        ("::1", "127.0.0.1", False),
        ("0.0.1", "127.0.0.1", False),
        ("x.test, .Site.test", "site.test.", True),
        ("site.test", "www.site.test:81", True),
        ("site.test:81", "site.test:81", True),
        ("site.test:81", "site.test", False),
        ("site.test", "mysite.test", False),
        ("", "site.test", False),
    ],
)
def test_no_proxy_is_read_as_curl_reads_it(monkeypatch, setting, host, is_exempt):
    monkeypatch.setenv("http_proxy", "proxy.test:3128")
    monkeypatch.setenv("no_proxy", setting)
    assert (Router().name_to_find(urls.parse(host)) != "proxy.test") == is_exempt


def test_no_such_host(names, engine):
    fetcher = LocalFetcher(engine, Router(), 6, 20)
    fetcher.submit(0, Request(urls.parse("absent.test")))
    assert next_pages(fetcher)[0].failure == Failure(Cause.NO_SUCH_HOST, "no such host")


def test_a_name_is_not_dead_while_the_name_server_is_down(names, engine):
    names["alive.test"] = socket.EAI_AGAIN
    fetcher = LocalFetcher(engine, Router(), 6, 20)
    fetcher.submit(0, Request(urls.parse("alive.test")))
    assert next_pages(fetcher)[0].problem == "no answer from the name server"


def test_a_silent_name_server_holds_up_no_other_host(names, engine, serve):
    site = serve({None: "page"})
    names |= {"good.test": ["127.0.0.1"], "silent.test": threading.Event()}
    fetcher = LocalFetcher(engine, Router(), 6, 60)
    good = Request(urls.parse(f"good.test:{site.port}"))
    fetcher.submit(0, good)
    assert next_pages(fetcher)[0].is_ok

    fetcher.submit(1, Request(urls.parse("silent.test")))
    assert fetcher.has_room(good)
    fetcher.submit(2, good)
    assert list(next_pages(fetcher)) == [2]
    assert fetcher.awaits_replies()


def test_a_look_up_ends_at_the_time_out_and_its_late_answer_is_dropped(names, engine):
    names["silent.test"] = threading.Event()
    fetcher = LocalFetcher(engine, Router(), 6, 0.2)
    fetcher.submit(0, Request(urls.parse("silent.test")))
    assert next_pages(fetcher)[0].problem == "no answer from the name server"
    names["silent.test"].set()
    assert fetcher.poll(30) == []
    assert not fetcher.awaits_replies()


def test_the_first_host_decides_what_is_allowed_however_slow_its_look_up(names, engine):
    names["silent.test"] = threading.Event()
    fetcher = LocalFetcher(engine, Router(), 6, 60)
    fetcher.submit(0, Request(urls.parse("silent.test")))
    assert not fetcher.has_room(Request(urls.parse("127.0.0.1")))
