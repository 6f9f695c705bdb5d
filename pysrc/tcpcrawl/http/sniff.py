"""The type of a body that came without one: https://mimesniff.spec.whatwg.org/, section 7.1."""

import re

SNIFFED_BYTES = 1445
UNKNOWN_TYPES = ("", "unknown/unknown", "application/unknown", "*/*")

_TAGS = b"!doctype html|html|head|script|iframe|h1|div|font|table|a|style|title|b|body|br|p"
_SCRIPTABLE = {
    rb"(?i)\s*<(?:(?:%s)[\s>]|!--)" % _TAGS: "text/html",
    rb"\s*<\?xml": "text/xml",
    rb"%PDF-": "application/pdf",
}
_INERT = {
    rb"\xfe\xff|\xff\xfe|\xef\xbb\xbf": "text/plain",
    rb"GIF8[79]a": "image/gif",
    rb"\x89PNG\r\n\x1a\n": "image/png",
    rb"\xff\xd8\xff": "image/jpeg",
    rb"(?s)RIFF....WEBPVP": "image/webp",
    rb"(?s).*?[\x00-\x08\x0b\x0e-\x1a\x1c-\x1f]": "application/octet-stream",
}


def sniffed_type(start: bytes, is_nosniff: bool) -> str:
    """`is_nosniff`: the server sent "X-Content-Type-Options: nosniff"."""
    patterns = _INERT if is_nosniff else _SCRIPTABLE | _INERT
    start = start[:SNIFFED_BYTES]
    return next((kind for each, kind in patterns.items() if re.match(each, start)), "text/plain")
