"""Finds the way to an origin: its addresses or its proxy, and what to demand of its certificate."""

import ipaddress
import os
from itertools import zip_longest
from typing import NamedTuple

from tcpcrawl import urls
from tcpcrawl.errors import CommandError
from tcpcrawl.failures import Cause, Failure
from tcpcrawl.stages.route import Route, basic_auth
from tcpcrawl.urls import Url

_NOT_ALLOWED = "a private address, which a robot or server reaches only with --allow-private"


class Tls(NamedTuple):
    server_name: str
    verify: bool
    ca_file: str | None  # None for the system's authorities.


class Tunnel(NamedTuple):
    """A way through a proxy, by CONNECT."""

    destination: str  # HOST:PORT
    headers: str


class Way(NamedTuple):
    routes: list[Route]  # In the order in which to try them.
    tunnel: Tunnel | None
    tls: Tls | None
    is_plain_proxy: bool
    headers: str  # For every request.


class Router:
    """A name is resolved once, so that the address that was checked is the one dialled."""

    def __init__(
        self, ca_file: str | None = None, verify: bool = True, allow_private: bool = True
    ) -> None:
        self._ca_file = ca_file
        self._verify = verify
        self._allow_private = allow_private  # False where strangers choose the URLs.
        self.started_in_public: bool | None = None  # The first host that is found decides.

    def name_to_find(self, url: Url) -> str:
        proxy_text = _proxy_for(url)
        return (_parse_proxy(proxy_text) if proxy_text else url).hostname

    def way_to(self, url: Url, addresses: list[str] | None) -> Way | Failure:
        """`addresses` are those of name_to_find(), or None if the name server did not answer."""
        proxy_text = _proxy_for(url)
        proxy = _parse_proxy(proxy_text) if proxy_text else None
        peer = proxy or url
        if not addresses:
            reason = "no answer from the name server" if addresses is None else "no such host"
            reason = f"cannot find the proxy {peer.hostname}" if proxy else reason
            is_dead = addresses is not None and not proxy
            return Failure(Cause.NO_SUCH_HOST if is_dead else Cause.UNREACHABLE, reason)

        # A proxy resolves names itself; all we can judge there is a name that is an address.
        public = [
            address for address in ([url.hostname] if proxy else addresses) if _is_public(address)
        ]
        if self.started_in_public is None:
            self.started_in_public = bool(public)
        if self.started_in_public and not public:
            return Failure(Cause.PRIVATE_ADDRESS, "a private address, reached from a public site")
        if not self._allow_private and not public:
            return Failure(Cause.PRIVATE_ADDRESS, _NOT_ALLOWED)
        if (self.started_in_public or not self._allow_private) and not proxy:
            addresses = public

        login = urls.login_in(proxy_text) if proxy else None
        for_proxy = f"Proxy-Authorization: {basic_auth(*login)}\r\n" if login else ""
        # On loopback, compressing takes longer than sending.
        is_near = not proxy and ipaddress.ip_address(addresses[0]).is_loopback
        headers = f"Accept-Encoding: {'identity' if is_near else 'gzip'}\r\n"
        routes = [Route(address, peer.port) for address in _families_in_turn(addresses)]
        if url.scheme == "http":
            return Way(routes, None, None, bool(proxy), headers + for_proxy)
        authority = url.host if url.port != 443 else f"{url.host}:443"
        tunnel = Tunnel(authority, for_proxy) if proxy else None
        return Way(routes, tunnel, Tls(url.hostname, self._verify, self._ca_file), False, headers)


def _families_in_turn(addresses: list[str]) -> list[str]:
    """RFC 8305, 4: if IPv6 is broken here, the second address to be tried is of IPv4."""
    first = [address for address in addresses if (":" in address) == (":" in addresses[0])]
    second = [address for address in addresses if address not in first]
    return [address for pair in zip_longest(first, second) for address in pair if address]


def _is_public(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return not f".{host}".rstrip(".").endswith(".localhost")
    return (getattr(address, "ipv4_mapped", None) or address).is_global


def _proxy_for(url: Url) -> str:
    proxy = _setting(f"{url.scheme}_proxy")
    exempt = _setting("no_proxy").lower().replace(",", " ").split()
    return "" if not proxy or any(_covers(entry, url) for entry in exempt) else proxy


def _setting(name: str) -> str:
    return os.environ.get(name, os.environ.get(name.upper(), ""))


def _covers(entry: str, url: Url) -> bool:
    """As curl reads no_proxy: a network, or a name with all below it. A port may follow a host."""
    if entry == "*":
        return True
    if entry.endswith(f":{url.port}") and (entry.count(":") == 1 or "]:" in entry):
        entry = entry.rpartition(":")[0]
    try:
        address = ipaddress.ip_address(url.hostname)
    except ValueError:
        return f".{url.hostname.rstrip('.')}".endswith(f".{entry.strip('.')}")
    try:
        return address in ipaddress.ip_network(entry.strip("[]"), strict=False)
    except ValueError:
        return False


def _parse_proxy(text: str) -> Url:
    try:
        proxy = urls.parse(text)
    except ValueError:
        proxy = None
    if set("/?#\\") & set(text.rpartition("@")[0].split("//", 1)[-1]):
        raise CommandError("in a proxy's password, write / ? # \\ as %2F %3F %23 %5C")
    if not proxy or proxy.scheme != "http":  # The text is not shown: it may hold a password.
        raise CommandError("http_proxy and https_proxy must look like http://HOST:PORT")
    return proxy
