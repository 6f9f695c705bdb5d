"""Telling from headers alone that a page is one we already have."""

from tcpcrawl.http.messages import Page
from tcpcrawl.store.catalog import SavedFile


def conditions_for(saved: SavedFile) -> str:
    """The header lines that let a server answer 304."""
    lines = ""
    if saved.etag:
        # Apache adds "-gzip" to the tag of a compressed page, and then fails to recognise it.
        tags = dict.fromkeys([saved.etag, saved.etag.replace('-gzip"', '"')])
        lines += f"If-None-Match: {', '.join(tags)}\r\n"
    # Dates count in seconds: a page fetched in the second it was written may have changed since.
    if saved.last_modified and saved.last_modified != saved.date:
        lines += f"If-Modified-Since: {saved.last_modified}\r\n"
    return lines


def shows_same_page(head: Page, page: Page) -> bool:
    """Whether the reply to a HEAD describes this page."""
    if not head.is_ok or not page.body:
        return False
    length = "" if head.header("content-encoding") else head.header("content-length")
    if length and length != str(page.body.size):
        return False
    if head.header("etag") and page.header("etag"):
        return head.header("etag") == page.header("etag")
    return bool(length) and head.header("last-modified") == page.header("last-modified") != ""
