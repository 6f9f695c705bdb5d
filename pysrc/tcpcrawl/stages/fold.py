"""Case and letter classes outside ASCII. Both engines use this: sed and awk get them wrong."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_DIGITS_TO_BLANKS = bytes.maketrans(b"0123456789", b" " * 10)


def fold(counts: bytes) -> bytes:
    """Usage: fold < counts
    Turns "COUNT TOKEN" lines into "COUNT WORD" lines: character references decoded, split at all
    that is no letter or mark, in lower case and NFC, and with equal words added up.
    """
    return fold_together([counts])


def fold_together(all_counts: Iterable[bytes]) -> bytes:
    totals: defaultdict[bytes, int] = defaultdict(int)
    for counts in all_counts:
        fields = counts.split()
        for count, token in zip(map(int, fields[::2]), fields[1::2], strict=True):
            if token.isalpha():  # Plain ASCII letters, as most are.
                totals[token.lower()] += count
            else:
                for word in _words_of(token):
                    totals[word] += count
    return b"".join([b"%d %s\n" % (count, word) for word, count in totals.items()])


def _words_of(token: bytes) -> list[bytes]:
    if token.isalnum():
        return token.lower().translate(_DIGITS_TO_BLANKS).split()
    return [word.encode() for word in words_in(token.decode(errors="replace"))]


def words_in(text: str) -> Iterator[str]:
    if "&" in text:
        from turbohtml import unescape

        text = unescape(text)
    return (word for _, word in words_with_places(text))


def words_with_places(text: str) -> Iterator[tuple[slice, str]]:
    # A mark belongs to what stands before it: the one that colours an emoji starts no word.
    for found in re.finditer("L[LM]*", text.translate(_CATEGORIES)):
        place = slice(*found.span())
        yield place, unicodedata.normalize("NFC", text[place].lower())


class _Categories(dict[int, str]):
    """Maps a character to the first letter of its Unicode category."""

    def __missing__(self, code_point: int) -> str:
        self[code_point] = unicodedata.category(chr(code_point))[0]
        return self[code_point]


_CATEGORIES = _Categories()
