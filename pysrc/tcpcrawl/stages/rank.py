"""Twin of lib/rank.sh."""


def rank(counts: bytes) -> bytes:
    """Sort "COUNT WORD" lines: most frequent first, ties in byte order."""
    lines = sorted(counts.splitlines(), key=_commonest_first)
    return b"".join(line + b"\n" for line in lines)


def _commonest_first(line: bytes) -> tuple[int, bytes]:
    count, word = line.split(None, 1)
    return -int(count), word
