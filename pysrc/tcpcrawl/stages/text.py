"""Twin of lib/text.sh."""

from tcpcrawl.stages.html import tokenize


def text(page: bytes) -> bytes:
    """The text from the first <body> to the last </body>; each "<" starts a new line."""
    pieces = filter(None, (page[place] for place in places_of_text(page)))
    return b"".join(piece[:1] + piece[1:].replace(b"<", b"\n<") + b"\n" for piece in pieces)


def places_of_text(page: bytes) -> list[slice]:
    places: list[slice] = []
    seen_body = in_body = False
    body_end = 0
    for markup in tokenize(page):
        if markup.tag == b"body" and not seen_body:
            seen_body = in_body = True
            places.clear()
        elif markup.tag == b"/body" and seen_body:
            in_body, body_end = False, len(places)
        elif markup.raw_text and _is_shown(markup.tag, in_body):
            places.append(markup.raw_text)
        if markup.text.stop > markup.text.start:
            places.append(markup.text)
    return places[:body_end] if seen_body and not in_body else places


def _is_shown(tag: bytes, in_body: bool) -> bool:
    return tag not in (b"script", b"style") and (tag != b"title" or in_body)
