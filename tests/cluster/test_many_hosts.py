"""One fetcher and more hosts than it may have connections. Every name leads to one test server."""

import socket

import pytest

from tcpcrawl import urls
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.web import Web
from tcpcrawl.engines import engine_named
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Request
from tcpcrawl.http.routes import Router
from tcpcrawl.shell import open_shell

CAP = 8


@pytest.mark.parametrize("engine_name", ["shell", "python"])
def test_connections_over_all_hosts_stay_within_the_cap(serve, tmp_path, monkeypatch, engine_name):
    site = serve({None: "page"})
    monkeypatch.setenv("no_proxy", "*")
    monkeypatch.setattr("tcpcrawl.http.fetcher.MAX_CONNECTIONS", CAP)
    monkeypatch.setattr(socket, "getaddrinfo", lambda *_, **__: [(2, 1, 6, "", site_address)])
    site_address = ("127.0.0.1", site.port)
    wanted = [f"host{number}.test:{site.port}/{page}" for number in range(40) for page in "abc"]
    relays, open_at_once, statuses = [], [], []

    async def fetch(url):
        statuses.append((await web.fetch(Request(urls.parse(url)))).status)

    with open_shell(str(tmp_path)) as shell:
        engine = engine_named(engine_name, shell)
        connect = engine.connect

        def counted(route, pipes, timeout):
            relays.append(pipes)
            open_at_once.append(sum(not each.closed for each in relays))
            return connect(route, pipes, timeout)

        engine.connect = counted
        fetcher = LocalFetcher(engine, Router(), 6, 20)
        web = Web(Settings(site.url, depth=0), Secrets(), fetcher)
        list(web.steps(map(fetch, wanted)))
    assert statuses == [200] * len(wanted)
    assert max(open_at_once) == CAP
