"""What is to be checked. Plain data, so that a server can be asked to do it."""

from typing import NamedTuple

from tcpcrawl.crawl.settings import Settings


class Order(NamedTuple):
    settings: Settings
    fragment: str | None = None  # Of the start URL.
    folder: str | None = None  # If given, its files stand in for all under the start URL.
    all_referrers: bool = False  # Also those of links that are ok.
    walks: bool = True  # If not, it is a check of the start URL alone.
