"""Twin of lib/outgoing.sh."""

import re

from tcpcrawl.stages.filetypes import kind_of


def outgoing(rows: bytes) -> bytes:
    """Turn HOST, PAGE, LINK rows into sorted "PAGE -> LINK, LINK" lines, for links to pages."""
    links: dict[bytes, list[bytes]] = {}
    for row in dict.fromkeys(rows.splitlines()):
        host, page, link = row.split(b"\t")
        if _leads_to_page(link, host):
            links.setdefault(page, []).append(link)
    return b"".join(b"%s -> %s\n" % (page, b", ".join(links[page])) for page in sorted(links))


def _leads_to_page(link: bytes, host: bytes) -> bool:
    if not link or link.startswith(b"#"):
        return False
    path = re.split(rb"[?#]", link, maxsplit=1)[0].lower()
    if (path + b"/").startswith(host + b"/"):
        path = path[len(host) :]
    elif site := re.match(rb"(https?:)?//[^/]*", path):
        path = path[site.end() :]
    elif re.match(rb"(?!https?:)[a-z][a-z0-9+.-]*:", path):
        return False
    return kind_of(path.decode("latin-1")) is None
