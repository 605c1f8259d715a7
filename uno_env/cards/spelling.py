"""The words that a mistyped one may stand for.

difflib counts the letters that two words share, which puts `rde` nearer to `verde` than to `red`.
"""

import functools
import re
from collections.abc import Iterable

_LONG_WORD = 6  # letters, from which a word may have two slips
_SHORTENING = 1.5  # what `ylw` or `yel` counts as, in slips


def near_words(typed: str, words: Iterable[str]) -> list[tuple[float, str]]:
    """Each word that may be meant, after its number of slips. The typed one may be right too."""
    most = 2 if len(typed) >= _LONG_WORD else 1
    found: list[tuple[float, str]] = [(0, typed)]
    for word in words:
        if abs(len(typed) - len(word)) <= most and (slips := _slips(typed, word)) <= most:
            found.append((slips, word))
        elif len(typed) > 2 and re.match(".*".join(typed), word):
            found.append((_SHORTENING, word))
    return found


@functools.lru_cache(maxsize=1024)
def _slips(typed: str, word: str) -> int:
    """How many letters are added, left out, changed, or swapped with the next."""
    if not typed or not word:
        return len(typed + word)
    if typed[0] == word[0]:
        return _slips(typed[1:], word[1:])
    rests = [(typed[1:], word), (typed, word[1:]), (typed[1:], word[1:])]
    if typed[:2] == word[1::-1]:
        rests.append((typed[2:], word[2:]))
    return 1 + min(_slips(*rest) for rest in rests)
