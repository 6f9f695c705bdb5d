"""Files that the scripts of well-known site generators load, by URLs that they put together."""

import re
from collections.abc import Iterable

from tcpcrawl.page.scripts import json_object

_SEARCH_BOX = re.compile(rb"""data-md-component=["']?search\b""")
_LEAN_PAGE = re.compile(r"(.*\.md\.[\w-]+)\.lean\.js")
_VITE_LIST = re.compile(r"\(m\.f\s*=\s*\[([^\]]*+)")


def search_files_of_mkdocs_material(config: str, page: bytes) -> list[str]:
    """The worker and the index, given the JSON that each page holds."""
    fields = json_object(config) if "workers/search" in config else {}
    base, worker = fields.get("base"), fields.get("search")
    if isinstance(base, str) and isinstance(worker, str) and _SEARCH_BOX.search(page):
        return [worker, f"{base.rstrip('/')}/search/search_index.json"]
    return []


def whole_pages_of_vitepress(links: Iterable[str]) -> list[str]:
    """A page preloads a lean module of itself. A click on a link to it loads the whole one."""
    return [f"{found[1]}.js" for found in map(_LEAN_PAGE.fullmatch, links) if found]


def lazy_files_of_vite(script: str, path: str) -> list[str]:
    """The styles and chunks that a module at this path loads along with a later import."""
    listed = _VITE_LIST.search(script) if "__vite__mapDeps" in script else None
    links = []
    for name in re.findall(r'"([^"]+)"', listed[1]) if listed else ():
        # A name such as assets/a.css starts at the site's top, and the module is in assets/ too.
        top, is_shared, _ = path.rpartition(f"/{name.partition('/')[0]}/")
        if name.startswith(("./", "../")):
            links.append(name)
        elif is_shared:
            links.append(f"{top}/{name}")
    return links
