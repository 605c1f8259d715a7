"""The errors that a user's mistake raises, and the wording that they share."""

import difflib
import importlib.util
import reprlib
import unicodedata
from collections.abc import Iterable


class UnoError(ValueError):
    """Bad input. The message names the cause and the remedy, and nothing was changed."""


class IllegalActionError(UnoError):
    """An action that doesn't exist, or that the rules don't allow now."""


class MissingExtraError(UnoError, ImportError):
    """A feature whose optional dependencies aren't installed."""


_MOST_LISTED = 60
_brief = reprlib.Repr()
_brief.maxstring = _brief.maxother = 80


def short_repr(value: object) -> str:
    """A user's value as it goes into a message: short, on one line, with no control codes."""
    if isinstance(value, int) and value.bit_length() > 256:
        return "a huge number"
    return " ".join(_brief.repr(value).split())


def unknown(kind: str, given: object, valid: Iterable[str], accepted: str = "") -> str:
    """The message for a name that isn't among `valid`, with the nearest one that is."""
    names = list(valid)
    typed = given[:80].lower() if isinstance(given, str) else ""
    nearest = difflib.get_close_matches(typed, names, n=1)
    guess = f" Did you mean {nearest[0]!r}?" if nearest else ""
    if len(names) > _MOST_LISTED:
        closest = difflib.get_close_matches(typed, names, n=_MOST_LISTED // 10, cutoff=0)
        accepted = accepted or f"The nearest of the {len(names)} are {', '.join(closest)}."
    remedy = accepted or f"Choose from {', '.join(names)}."
    return f"Unknown {kind} {short_repr(given)}.{guess} {remedy}"


def require_extra(extra: str, purpose: str, *modules: str) -> None:
    """Refuse in one line if any of the extra's `modules` is missing."""
    for module in modules:
        if importlib.util.find_spec(module) is None:
            raise MissingExtraError(
                f"{purpose} needs {module}. Install the {extra} extra: "
                f'pip install ".[{extra}]" in a clone of uno-env.'
            )


def printable(text: str) -> str:
    """A user's text with control codes spelled out, so that it can't steer a terminal."""
    return "".join(char if _is_harmless(char) else ascii(char)[1:-1] for char in text)


def _is_harmless(char: str) -> bool:
    # Python counts only the plain space as printable. The joiners hold emoji and words together.
    return char.isprintable() or unicodedata.category(char) == "Zs" or char in "\u200c\u200d"
