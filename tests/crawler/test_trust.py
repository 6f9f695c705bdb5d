"""Certificates, proxies, credentials, and who may be asked at all."""

import base64
import datetime
import socket
import threading

import psutil
import pytest

from support.commands import the_one_line, wait_until
from support.scripted import linking, redirect, reply, silence, then_close, tls_context, tunnel_to

PAGES = {"/": linking("a"), "/a": reply(b"Q\nR\n" + bytes(range(256)) * 400)}


def basic(login):
    return "Basic " + base64.b64encode(login.encode()).decode()


@pytest.fixture
def https(serve, authority):
    def start(pages, name="127.0.0.1", address="127.0.0.1", **dates):
        return serve(pages, tls=tls_context(authority.issue_cert(name, **dates)), address=address)

    return start


@pytest.mark.parametrize("name", ["127.0.0.1", "localhost"])
def test_https(lab, https, authority, name):
    lab.crawl(f"https://{name}:{https(PAGES, name).port}/", 1, "--ca-file", authority.path)
    assert reply(lab.saved()["a.html"]) == PAGES["/a"]


def test_the_system_authorities_can_be_named_in_the_environment(lab, https, authority):
    lab.crawl(https(PAGES).url, env={"SSL_CERT_FILE": str(authority.path)})
    assert len(lab.saved()) == 2


@pytest.mark.parametrize(
    ("host", "certificate", "cause"),
    [
        ("127.0.0.1", {}, "unable to get local issuer certificate"),
        ("127.0.0.1", {"name": "127.0.0.2"}, "ip address mismatch"),
        ("localhost", {"name": "example.test"}, "hostname mismatch"),
        ("127.0.0.1", {"not_after": datetime.datetime(2020, 1, 1)}, "certificate has expired"),
    ],
)
def test_a_bad_certificate_gets_no_request(lab, https, authority, host, certificate, cause):
    site = https(PAGES, **certificate)
    url, trust = (
        f"https://{host}:{site.port}/",
        ["--ca-file", authority.path] if certificate else [],
    )
    assert f"bad certificate: {cause}" in the_one_line(lab.crawl(url, 1, *trust, status=1))
    assert site.log == []
    lab.crawl(url, 1, "--insecure")
    assert len(lab.saved()) == 2


def test_https_to_a_port_without_it(lab, serve):
    with socket.create_server(("127.0.0.1", 0)) as plain:
        threading.Thread(target=lambda: plain.accept()[0].sendall(reply("", 400))).start()
        url = f"https://127.0.0.1:{plain.getsockname()[1]}/"
        assert "TLS failed: " in the_one_line(lab.crawl(url, status=1))
    assert the_one_line(lab.crawl(url, status=1)).endswith("connection refused")


def test_a_body_that_ends_with_the_connection_needs_a_tls_goodbye(lab, https):
    def politely(request):
        request.send(reply("whole", content_length=None))
        request.socket.unwrap()
        request.hang_up()

    cut = then_close(reply("cut", content_length=None))
    lab.crawl(https({"/": linking("a", "b"), "/a": politely, "/b": cut}).url, 1, "--insecure")
    assert (lab.saved()["a.html"], lab.broken()) == (b"whole", ["/b"])


def test_http_proxy_and_international_names(lab, serve):
    """The names here exist only in this proxy, so nothing leaves loopback."""
    bare, www = "http://xn--bcher-kva.test/", "http://www.xn--bcher-kva.test/"
    pages = {bare: redirect(www), www: linking("http://WWW.Bücher.test/a"), f"{www}a": "a"}
    proxy = serve(pages)
    lab.crawl("Bücher.test", env={"http_proxy": f"http://me:p%40ss@{proxy.host}"})
    assert (lab.folder / "data/www.xn--bcher-kva.test/a.html").read_text() == "a"
    assert proxy.log[-1].headers["host"] == "www.xn--bcher-kva.test"
    assert proxy.log[-1].headers["proxy-authorization"] == basic("me:p@ss")
    assert proxy.log[-1].headers["accept-encoding"] == "gzip"


def test_no_proxy(lab, serve):
    proxy = serve({})
    lab.crawl(serve(PAGES).url, env={"HTTP_PROXY": proxy.host, "no_proxy": "x.test, 127.0.0.1"})
    assert (proxy.log, len(lab.saved())) == ([], 2)


def test_https_proxy_and_the_upgrade_from_http(lab, serve, https, authority):
    site = https(
        {"/": linking("a", "http://site.test/a", "http://site.test/b"), None: "x"}, "site.test"
    )
    upgrade = lambda request: redirect(request.target.replace("http", "https"), 301)  # noqa: E731
    proxy = serve(
        {
            "site.test:443": tunnel_to(site),
            "http://site.test/robots.txt": reply("", 404),
            None: upgrade,
        }
    )
    env = dict.fromkeys(["http_proxy", "https_proxy"], f"http://me:pass@{proxy.host}")
    lab.crawl("you:word@site.test", 1, "--ca-file", authority.path, env=env)
    assert sorted(site.asked()) == ["/", "/a", "/b"]
    assert (sorted(lab.saved()), lab.broken()) == (["a.html", "b.html", "index.html"], [])
    assert all(request.headers["proxy-authorization"] == basic("me:pass") for request in proxy.log)
    assert all(request.headers["authorization"] == basic("you:word") for request in site.log)
    assert not any("proxy-authorization" in request.headers for request in site.log)
    assert "referer" not in proxy.requests_for("http://site.test/b")[0].headers


def test_a_proxy_that_refuses(lab, serve):
    env = {"https_proxy": serve({None: reply("", 407)}).url}
    assert "the proxy refused: 407" in the_one_line(lab.crawl("https://a.test", env=env, status=1))


def test_secrets_go_to_the_start_origin_alone(lab, serve):
    other = serve({None: reply("", type="text/plain")}, address="127.0.0.2")
    away = redirect(other.url + "robots.txt", set_cookie="session=1")
    site = serve({"/robots.txt": away, "/": linking("a"), "/a": redirect(other.url)})
    (lab.home / ".netrc").write_text(
        "machine 127.0.0.1 login me password pw\ndefault login x password y"
    )
    lab.crawl(site.url, 1, "--header", "x-token: sécret", "--header", "Cookie: mine=1")
    last = site.log[-1].headers
    assert (last["authorization"], last["cookie"]) == (basic("me:pw"), "mine=1; session=1")
    assert last["x-token"].encode("latin-1") == "sécret".encode()
    assert len(other.log) == 1
    assert not {"authorization", "cookie", "x-token", "referer"} & set(other.log[0].headers)

    lab.crawl(other.url, 0)
    assert "authorization" not in other.log[-1].headers


def test_secrets_stay_out_of_children_output_and_files(one_lab, serve, https):
    lab, site = one_lab, https({"/": linking("stuck"), "/stuck": silence})
    env = {"https_proxy": f"http://me:hunter2@{serve({None: tunnel_to(site)}).host}"}
    options = ["-v", "--insecure", "--header", "A: hunter2"]
    process = lab.start("crawler", f"https://me:hunter2@{site.host}/", 1, *options, env=env)
    wait_until(lambda: "/stuck" in site.asked())
    children = [" ".join(child.cmdline()) for child in psutil.Process(process.pid).children(True)]
    process.terminate()
    assert "cat" in children
    assert "hunter2" not in "".join([*children, *process.communicate()])
    assert b"hunter2" not in (lab.folder / "crawl.db").read_bytes()
    assert "give it again" in lab.run("crawler", "--resume", status=2).stderr
