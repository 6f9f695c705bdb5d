"""Twin of lib/top-links.sh."""

from collections import Counter

from tcpcrawl.stages.rank import rank


def top_links(urls: bytes) -> bytes:
    """Turn one URL a line into "COUNT URL" lines: most frequent first, ties in byte order."""
    counts = Counter(urls.splitlines())  # sort | uniq -c
    return rank(b"".join(b"%d %s\n" % (count, url) for url, count in counts.items()))
