"""The name of a file in a mirror: fit for any disk, and with an ending that tells its type."""

import mimetypes
import re

from tcpcrawl.store.names import plain_name
from tcpcrawl.urls import Url
from tcpcrawl.wording import percent_escaped

OUTSIDE = "_outside"  # For --requisites.

# From disk, a browser knows these by their ending alone.
_ENDINGS = {
    "text/html": (".html", ".htm"),
    "application/xhtml+xml": (".xhtml", ".xht"),
    "text/css": (".css",),
    "image/svg+xml": (".svg",),
    "text/javascript": (".js", ".mjs"),
    "application/javascript": (".js", ".mjs"),
    "application/x-javascript": (".js", ".mjs"),
}
_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*]|[ .]$')


def wanted_name(url: Url, media_type: str, folder: str) -> list[str]:
    """`folder` is the key of the site's folder that the mirror's own stands for."""
    host, *folders, name = plain_name(url, is_html=False)
    is_inside = url.key.startswith(folder)
    folders = folders[folder.count("/") - 1 :] if is_inside else [OUTSIDE, host, *folders]
    name, mark, query = name.partition("?")
    stem, ending = _split(name, media_type)
    parts = [*folders, f"{stem}{mark and '@'}{query}{ending}"]
    return [_NOT_ON_WINDOWS.sub(percent_escaped, part) for part in parts]


def _split(name: str, media_type: str) -> tuple[str, str]:
    found = re.search(r"\.[A-Za-z0-9]{1,8}$", name)
    ending = found[0] if found else ""
    needed = _ENDINGS.get(media_type)
    is_mistaken_for_page = ending.lower() in _ENDINGS["text/html"] and media_type
    is_bare_media = not ending and media_type.startswith(("image", "font", "video", "audio"))
    if not needed and (is_mistaken_for_page or is_bare_media):
        needed = (mimetypes.MimeTypes().guess_extension(media_type) or "",)
    if needed and ending.lower() not in needed:
        return name, needed[0]
    return name.removesuffix(ending), ending
