"""What is to be checked. Plain data, so that a server can be asked to do it."""

from collections.abc import Sequence
from typing import NamedTuple

from tcpcrawl.crawl.settings import Settings


class Order(NamedTuple):
    settings: Settings
    fragment: str | None = None  # Of the start URL.
    folder: str | None = None  # If given, its files stand in for all under the start URL.
    all_referrers: bool = False  # Also those of links that are ok.
    walks: bool = True  # If not, it is a check of the start URL alone.
    only: Sequence[str] = ()  # If given, the files and folders in `folder` that are to be walked.
    sitemaps: Sequence[str] = ()  # To be read in place of those that the site names.
    listed: Sequence[str] = ()  # The pages in a sitemap that the user has as a file.
    outside_fragments: bool = False

    @property
    def has_sitemap(self) -> bool:
        return bool(self.settings.sitemap or self.sitemaps or self.listed)
