"""The middle step of each link report: links | references | outgoing, links | resolve | top-links.

Each is written for one page. Its stage does the same for the labelled rows of many.
"""

from collections.abc import Collection

from tcpcrawl.page import rows
from tcpcrawl.page.references import link_text
from tcpcrawl.wording import printable


def written_links(label: str, raws: Collection[str]) -> bytes:
    """A line for each link, behind the label."""
    together = "".join(raws)
    if "&" in together or " " in together or not together.isprintable():
        raws = [printable(link_text(raw)) for raw in raws]
    return (label + f"\n{label}".join(raws) + "\n").encode() if raws else b""


def references(labelled: bytes) -> bytes:
    """Usage: references < rows
    In each row that ends as one from `links a.href` does, puts the link in place of those three
    columns: references decoded, line breaks gone, control characters escaped.
    """
    return b"".join(
        written_links(label, list(rows.bare_anchors(own, with_fragments=True)))
        for label, own in rows.by_label(labelled)
    )


def resolve(labelled: bytes) -> bytes:
    """Usage: resolve < rows
    Reads rows from `links base.href a.href`, each behind its page's URL and a tab. Writes the URL
    that each link to the web leads to, without its fragment, one a line. "#part" alone is left out.
    If the page was not in UTF-8, its charset and a tab follow its URL: a query is sent in that.
    """
    import webencodings

    from tcpcrawl import urls
    from tcpcrawl.page.resolve import targets_of

    found = []
    for label, own in rows.by_label(labelled):
        url, charset, *_ = label.split("\t")
        if charset and not webencodings.lookup(charset):
            raise ValueError(f"unknown charset {charset}")
        found += targets_of(urls.parse(url), own, charset or "UTF-8")
    return "".join(f"{target}\n" for target in found).encode()
