"""Twin of lib/rank.sh."""


def rank(counts: bytes) -> bytes:
    """Sort "COUNT WORD" lines: most frequent first, ties in byte order."""
    pairs = [line.split(b" ", 1) for line in counts.splitlines()]
    pairs.sort(key=lambda pair: (-int(pair[0]), pair[1]))
    return b"".join(b"%s %s\n" % (count, word) for count, word in pairs)
