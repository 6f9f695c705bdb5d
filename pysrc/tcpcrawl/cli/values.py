"""Checks on what users type as the value of an option."""

import math
import os
import re
from argparse import ArgumentTypeError

_SECONDS = r"[0-9]+\.?[0-9]*|\.[0-9]+"
_LARGEST_COOKIE_FILE = 10_000_000
_OUR_HEADERS = ("host", "connection", "content-length", "transfer-encoding", "accept-encoding")


def whole_number(text: str) -> int:
    if not re.fullmatch("[0-9]{1,18}", text) or int(text) == 0:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def number(text: str) -> float | None:
    """With a decimal point or comma, but not 1,000, which could be either one or a thousand."""
    digits = r"[-+]?(?:\d{1,9}(?:\.\d*|,\d{1,2})?|\.\d+)(?:[eE][-+]?\d\d?)?"
    return float(text.replace(",", ".")) if re.fullmatch(digits, text.strip()) else None


def connections(text: str) -> int:
    if whole_number(text) > 64:
        raise ArgumentTypeError("at most 64")
    return int(text)


def timeout(text: str) -> float:
    if not re.fullmatch(_SECONDS, text) or not 0 < float(text) <= 86400:
        raise ArgumentTypeError(f"{text!r} is not a number of seconds above 0")
    return float(text)


def delay(text: str) -> tuple[float, float]:
    found = re.fullmatch(f"({_SECONDS})(?:-({_SECONDS}))?", text.replace(" ", ""))
    if not found or not float(found[1]) <= float(found[2] or found[1]) < math.inf:
        raise ArgumentTypeError(f"{text!r} is not seconds (0.5) or a range of them (1-3)")
    return float(found[1]), float(found[2] or found[1])


def window(text: str) -> tuple[int, int]:
    clock = r"([01]?[0-9]|2[0-3]|24(?=:00)):([0-5][0-9])"
    found = re.fullmatch(f"{clock}-{clock}", text.replace(" ", ""))
    if not found or found.group(1, 2) == found.group(3, 4):
        raise ArgumentTypeError(f"{text!r} is not a stretch of the day, like 01:00-05:00")
    return int(found[1]) * 60 + int(found[2]), int(found[3]) * 60 + int(found[4])


def size(text: str) -> int:
    found = re.fullmatch(r"([0-9]{1,15}(?:\.[0-9]+)?) ?([kmg]?)b?", text.lower())
    if not found or not float(found[1]):
        raise ArgumentTypeError(f"{text!r} is not a size, like 500k, 20M or 2G")
    return round(float(found[1]) * {"": 1, "k": 1e3, "m": 1e6, "g": 1e9}[found[2]])


def pattern(text: str) -> str:
    try:
        re.compile(text)
    except re.error as error:
        raise ArgumentTypeError(
            f"{text!r} is not a regular expression ({error.msg}); for *.pdf, write '\\.pdf$'"
        ) from None
    return text


def parameter(text: str) -> str:
    if not re.fullmatch(r"[^\s&;=?#]+", name := text.strip().strip("?&=")):
        raise ArgumentTypeError(f"{text!r} is not the name of one parameter, like PHPSESSID")
    return name


def header(text: str) -> tuple[str, str]:
    """The value may be a secret, so no message shows it."""
    found = re.fullmatch(r"([!#$%&'*+.^_`|~0-9A-Za-z-]+):[ \t]*([^\x00-\x08\x0a-\x1f]*)", text)
    if not found:
        raise ArgumentTypeError("write it as 'Name: value', on one line")
    if found[1].lower() in _OUR_HEADERS:
        raise ArgumentTypeError(f"{found[1]} is set by the crawler itself")
    return found[1], found[2].strip()


def cookies(path: str) -> str:
    from tcpcrawl.crawl.cookies import Cookies
    from tcpcrawl.stages.decode import as_typed

    try:
        with open(path, "rb") as file:
            text = as_typed(file.read(_LARGEST_COOKIE_FILE + 1))
        if len(text) > _LARGEST_COOKIE_FILE:
            raise ValueError("it is larger than 10 MB")
        Cookies().load(text)
    except (OSError, ValueError) as error:
        raise ArgumentTypeError(f"{path}: {getattr(error, 'strerror', error)}") from None
    return text


def contact(text: str) -> str:
    if not text.strip() or not text.isprintable():
        raise ArgumentTypeError("give an e-mail address, on one line")
    return text.strip()


def certificates(path: str) -> str:
    import ssl

    try:
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).load_verify_locations(path)
    except ssl.SSLError:
        raise ArgumentTypeError(f"{path} holds no certificate in PEM form") from None
    except OSError as error:
        raise ArgumentTypeError(f"{path}: {error.strerror}") from None
    return os.path.abspath(path)
