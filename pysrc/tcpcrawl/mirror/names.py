"""The name of a file in a mirror: fit for any disk, and with an ending that tells its type."""

import mimetypes
import re
from functools import cache

from tcpcrawl.http.messages import Page
from tcpcrawl.page.source import SCRIPT_TYPES
from tcpcrawl.store.names import plain_name
from tcpcrawl.urls import Url
from tcpcrawl.wording import percent_escaped

OUTSIDE = "_outside"  # For what pages need from outside the site's folder.

# From disk, a browser knows these by their ending alone.
_ENDINGS = {
    "text/html": (".html", ".htm"),
    "application/xhtml+xml": (".xhtml", ".xht"),
    "text/css": (".css",),
    "image/svg+xml": (".svg",),
    **dict.fromkeys(SCRIPT_TYPES, (".js", ".mjs")),
}
_KNOWN_BY_ENDING = {ending for endings in _ENDINGS.values() for ending in endings}
_PROGRAMS = (".php", ".asp", ".aspx", ".ashx", ".jsp", ".cfm", ".cgi", ".pl", ".do", ".action")
_NAME = "; name="
_SAY_NOTHING = ("application/octet-stream", "text/plain")
_DEVICE = re.compile(r"(?i)^(con|prn|aux|nul|(com|lpt)[0-9¹²³])(?= *(\.|$))")  # With any ending.
_NOT_ON_WINDOWS = re.compile(r'[<>:"\\|?*]|[ .]$')


def wanted_name(url: Url, media_type: str, folder: str, download: str = "") -> list[str]:
    """`folder` is the key of the site's folder that the mirror's own stands for.

    `download` is the name that the server suggests, if any. Only its ending is taken.
    """
    host, *folders, name = plain_name(url, is_html=False)
    is_inside = url.key.startswith(folder)
    folders = folders[folder.count("/") - 1 :] if is_inside else [OUTSIDE, host, *folders]
    name, mark, query = name.partition("?")
    stem, ending = _split(name, media_type, download)
    parts = [*folders, f"{stem}{mark and '@'}{query}{ending}"]
    return [_DEVICE.sub(r"\1_", _NOT_ON_WINDOWS.sub(percent_escaped, part)) for part in parts]


def with_download_name(page: Page) -> Page:
    """Notes the ending from Content-Disposition in Content-Type, which the catalog keeps."""
    if "content-disposition" not in page.headers or page.media_type in _ENDINGS:
        return page
    from email.message import Message

    headers = Message()
    headers["content-disposition"] = page.header("content-disposition")
    noted = f"{page.headers.get('content-type', '')}{_NAME}{_ending_of(headers.get_filename(''))}"
    return page._replace(headers={**page.headers, "content-type": noted})


def download_name_in(content_type: str) -> str:
    return content_type.partition(_NAME)[2]


def still_fits(earlier: str, wanted: str) -> bool:
    """Whether a file may keep its name: unless a browser would take it for what it is not."""
    old, new = _ending_of(earlier).lower(), _ending_of(wanted).lower()
    return old == new or _KNOWN_BY_ENDING.isdisjoint((old, new))


def _split(name: str, media_type: str, download: str) -> tuple[str, str]:
    ending = _ending_of(name)
    needed = _ENDINGS.get(media_type)
    if not needed and ending.lower() in _ENDINGS["text/html"] and media_type:
        needed = (_guessed_ending(media_type),)
    elif not needed and ending.lower() in ("", *_PROGRAMS):
        suggested = _ending_of(download).lower()
        if suggested and suggested not in _KNOWN_BY_ENDING:  # A download must not become a page.
            needed = (suggested,)
        elif media_type not in _SAY_NOTHING and (guessed := _guessed_ending(media_type)):
            needed = (guessed,)
    if needed and ending.lower() not in needed:
        return name, needed[0]
    return name.removesuffix(ending), ending


def _ending_of(name: str) -> str:
    return found[0] if (found := re.search(r"\.[A-Za-z0-9]{1,8}$", name)) else ""


@cache
def _guessed_ending(media_type: str) -> str:
    """From Python's own table, which is the same on every machine."""
    return mimetypes.MimeTypes().guess_extension(media_type) or ""
