"""Twin of lib/links.sh."""

from tcpcrawl.stages.html import tokenize


def links(page: bytes, *wanted: str) -> bytes:
    """A row for each tag with a wanted attribute: OFFSET, TAG and each NAME=VALUE, between tabs."""
    names_wanted: dict[bytes, list[bytes]] = {}
    for pair in wanted or ("a.href", "link.href", "script.src"):
        tag, name = pair.encode().split(b".")
        names_wanted.setdefault(tag, []).append(name)
    in_any_tag = names_wanted.pop(b"*", [])

    rows = []
    for markup in tokenize(page, only=None if in_any_tag else names_wanted.keys()):
        names = names_wanted.get(markup.tag, []) + in_any_tag
        if not names or not markup.tag[:1].isalpha():
            continue
        start = b"%d\t%s\t" % (markup.offset, markup.tag)
        found = markup.attributes()
        found.pop(b"#text", None)
        if fields := [name + b"=" + _on_one_line(found[name]) for name in names if name in found]:
            rows.append(start + b"\t".join(fields) + b"\n")
        if markup.raw_text is not None and b"#text" in names:
            # Raw text has no character references, so its "&" must not be taken for one later.
            text = _on_one_line(page[markup.raw_text].replace(b"&", b"&amp;"))
            rows.append(start + b"#text=" + text + b"\n")
    return b"".join(rows)


def _on_one_line(text: bytes) -> bytes:
    return text.replace(b"\t", b"&#9;").replace(b"\n", b"&#10;").replace(b"\r", b"&#13;")
