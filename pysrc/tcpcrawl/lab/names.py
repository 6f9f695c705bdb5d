"""Made-up words from a seed, the same on every machine and in every Python."""

import hashlib
from collections.abc import Iterable
from itertools import count

# No a, i, d, m, s or t, each of which is a stop word by itself.
_CONSONANTS, _VOWELS = "bcfgjklnprvz", "eou"
_TRIES = 100


def seed_for(seed: str, item: str) -> str:
    """An item's own seed. A student may see it, since it gives no other away."""
    return hashlib.sha256(f"{seed} {item}".encode()).hexdigest()[:12]


class Names:
    """All words differ and are of one length, so that none lies inside another."""

    def __init__(self, seed: str, stop_words: Iterable[str]) -> None:
        self._stream = (hashlib.sha256(f"{seed} {n}".encode()).digest() for n in count())
        self._stop_words = frozenset(stop_words)
        self._used: set[str] = set()

    def word(self) -> str:
        """If it can be helped, one with no stop word inside: to drop such words is its own bug."""
        for tries, digest in enumerate(self._stream):
            alphabets = [_CONSONANTS, _VOWELS] * 3 + [_CONSONANTS]
            word = "".join(
                each[byte % len(each)] for each, byte in zip(alphabets, digest, strict=False)
            )
            parts = (word[start:end] for end in range(len(word) + 1) for start in range(end))
            if word not in self._used and self._stop_words.isdisjoint(
                parts if tries < _TRIES else [word]
            ):
                break
        self._used.add(word)
        return word

    def words(self, how_many: int) -> list[str]:
        return [self.word() for _ in range(how_many)]

    def pages(self, how_many: int) -> list[str]:
        return [f"{word}.html" for word in self.words(how_many)]

    def number(self, low: int, high: int) -> int:
        return low + int.from_bytes(next(self._stream)) % (high - low + 1)
