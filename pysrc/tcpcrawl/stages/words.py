"""Twin of lib/words.sh."""

import re
from collections import Counter


def words(text: bytes, option: str = "") -> bytes:
    """A "COUNT WORD" line for each word, in byte order of the words."""
    if option == "--references":
        found = re.findall(rb"[A-Za-z0-9&#;\x80-\xff]+", text)  # tr
    else:
        found = re.findall(rb"[a-z\x80-\xff]+", text.lower())  # tr | tr
    counts = Counter(found)  # words.awk
    return b"".join(b"%d %s\n" % (counts[word], word) for word in sorted(counts))  # sort
