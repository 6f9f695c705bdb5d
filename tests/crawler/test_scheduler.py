"""The scheduler with several hosts, on the real fetcher."""

from tcpcrawl import urls
from tcpcrawl.crawl.settings import Secrets, Settings
from tcpcrawl.crawl.web import Web
from tcpcrawl.engines import engine_named
from tcpcrawl.http.fetcher import LocalFetcher
from tcpcrawl.http.messages import Request
from tcpcrawl.http.routes import Router
from tcpcrawl.shell import open_shell


def test_hosts_are_taken_in_turn(serve, tmp_path, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    sites = [serve({None: "page"}, address=f"127.0.0.{number}") for number in (1, 2)]
    first, *others = (site.url for site in sites)
    settings = Settings(first, 0, delay=(0.3, 0.3), obey_robots=False, more_starts=others)
    with open_shell(str(tmp_path)) as shell:
        fetcher = LocalFetcher(engine_named("python", shell), Router(), 6, 20)
        web = Web(settings, Secrets(), fetcher)
        wanted = [urls.parse(f"{site.url}{number}") for site in sites for number in range(3)]
        list(web.steps(web.fetch(Request(url)) for url in wanted))
    in_order = sorted(sites[0].log + sites[1].log, key=lambda request: request.time)
    assert [request.target for request in in_order] == ["/0", "/0", "/1", "/1", "/2", "/2"]
