"""Recognises URLs that a site would make up for ever."""

import re
import time

from tcpcrawl.failures import Cause, Failure
from tcpcrawl.urls import Url

MAX_FOLDERS = 64
MAX_REPEATED_FOLDERS = 12
MAX_STREAK = 1000
MAX_CALENDAR_STREAK = 24
_YEARS_BACK, _YEARS_AHEAD = 30, 2

_YEAR = re.compile(
    r"(?<!\d)(\d{4})[-/](?:0?[1-9]|1[0-2])(?!\d)|[?&;](?:y|yr|year)=(\d{4})(?!\d)", re.IGNORECASE
)


def streak_to(url: Url, referrer: Url, streak_so_far: int) -> int:
    """How many links in a row have changed nothing but numbers."""
    return streak_so_far + 1 if _without_numbers(url) == _without_numbers(referrer) else 0


def _without_numbers(url: Url) -> bytes:
    return url.target.encode().translate(None, b"0123456789-")


def trap_at(url: Url, streak: int) -> Failure | None:
    if url.target.count("/") > MAX_REPEATED_FOLDERS:
        folders = url.path.split("/")[1:-1]
        if len(folders) > MAX_FOLDERS or len(folders) - len(set(folders)) > MAX_REPEATED_FOLDERS:
            return Failure(Cause.TRAP, "cut off as a trap (ever-deeper path)")
    if streak > MAX_CALENDAR_STREAK and _is_far_off(url):
        return Failure(Cause.TRAP, "cut off as a trap (endless calendar)")
    if streak > MAX_STREAK:
        return Failure(Cause.TRAP, "cut off as a trap (endless numbered pages)")
    return None


def _is_far_off(url: Url) -> bool:
    dated = _YEAR.search(url.target)
    if not dated:
        return False
    return not -_YEARS_BACK <= int(dated[1] or dated[2]) - time.gmtime().tm_year <= _YEARS_AHEAD
