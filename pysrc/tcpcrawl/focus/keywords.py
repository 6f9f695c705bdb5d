"""Finds keywords in any letter case, at the start of a word: "socket" finds "Sockets"."""

import re
import unicodedata
from collections.abc import Mapping

# Thai, Lao, Myanmar, Khmer, Japanese and Chinese leave no gaps between words.
_RUNS_ON = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u9fff]")


class Keywords:
    def __init__(self, ranks: Mapping[str, float]) -> None:
        self._ranks = ranks
        self._patterns = {word: _pattern_for(word) for word in ranks}

    def found_in(self, text: str) -> list[str]:
        return [word for word, pattern in self._patterns.items() if pattern.search(text)]

    def rank_in(self, one: str, other: str) -> float:
        """The sum of the ranks of the keywords that either text holds."""
        rank = 0.0
        for word, pattern in self._patterns.items():
            if pattern.search(one) or pattern.search(other):
                rank += self._ranks[word]
        return rank

    def first_place_in(self, text: str) -> int | None:
        found = (
            pattern.search(text)
            for word, pattern in self._patterns.items()
            if self._ranks[word] > 0
        )
        return min((each.start() for each in found if each), default=None)


def _pattern_for(keyword: str) -> re.Pattern[str]:
    """A blank in a phrase stands for any gap, so that "window function" finds window-functions."""
    words = unicodedata.normalize("NFC", keyword).split()
    phrase = r"[\W_]{0,3}".join(map(re.escape, words))
    # It looks behind only once the first letter has matched, and not at every character.
    first = re.escape(words[0][0])
    starts_word = "" if _RUNS_ON.match(keyword) else r"(?<![^\W\d_].)"
    return re.compile(first + starts_word + phrase.removeprefix(first), re.IGNORECASE)
