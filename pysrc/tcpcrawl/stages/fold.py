"""Case and letter classes outside ASCII. Both engines use this: sed and awk get them wrong."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Iterator

_DIGITS_TO_BLANKS = bytes.maketrans(b"0123456789", b" " * 10)
# Format characters that part words all the same: the zero-width space, and signs that can be seen.
_PARTING = "\u200b\u0600\u0601\u0602\u0603\u0604\u0605\u06dd\u0890\u0891\u08e2\U000110bd\U000110cd"
# In Persian and the scripts of India, a joiner or non-joiner is part of a word's spelling.
_SPELLING_JOINER = "(?<=[\u0600-\u0dff])[\u200c\u200d](?=[\u0600-\u0dff])"


def fold(counts: bytes) -> bytes:
    """Usage: fold < counts
    Turns "COUNT TOKEN" lines into "COUNT WORD" lines: character references decoded, split at all
    that is no letter or mark, in lower case and NFC, and with equal words added up. A soft hyphen
    or another invisible format character does not split a word, and is left out of it.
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
    for found in re.finditer("L[LMF]*", text.translate(_CATEGORIES)):
        place = slice(*found.span())
        word = _without_format_characters(text[place]) if "F" in found[0] else text[place]
        yield place, unicodedata.normalize("NFC", word.lower())


def _without_format_characters(word: str) -> str:
    kept = {joiner.start() for joiner in re.finditer(_SPELLING_JOINER, word)}
    return "".join(
        character
        for index, character in enumerate(word)
        if _CATEGORIES[ord(character)] != "F" or index in kept
    )


class _Categories(dict[int, str]):
    """Maps a character to the first letter of its Unicode category.

    F stands for the format characters that UAX 29 (rule WB4) keeps inside a word.
    """

    def __missing__(self, code_point: int) -> str:
        category = unicodedata.category(chr(code_point))
        is_format = category == "Cf" and chr(code_point) not in _PARTING
        self[code_point] = "F" if is_format else category[0]
        return self[code_point]


_CATEGORIES = _Categories()
