"""How the pages speak of a rule set."""

import re

from uno_env.rules import Rules, nearest_preset

_PITCHES = {
    "flip": "Each card has a light side and a dark one, and you see the backs of the others'.",
    "no_mercy": "Harsher cards, up to +10.",
    "all_wild": "Every card is wild, so any card can be played.",
}


def in_words(text: str) -> str:
    """A text about rules, with the options called as the form calls them."""
    text = re.sub(r"\bplayers=(\d+)", r"\1 players", text)
    text = re.sub(r"=(True|False)\b", lambda found: " on" if found[1] == "True" else " off", text)
    return text.replace("=", " ").replace("_", " ")


def title_of(rules: Rules) -> str:
    preset, changes = nearest_preset(rules)
    cards = " and ".join(card.name for card in changes.pop("new_cards", ()))
    title = in_words(", ".join([preset, *(f"{key}={value}" for key, value in changes.items())]))
    return f"{title}, plus {cards}" if cards else title


def summary_of(rules: Rules) -> str:
    """What sets the rules apart. An edition's own cards are left to the list of rules."""
    edition = rules._catalog.edition
    usual = Rules(players=rules.players, deck=edition).describe().splitlines()
    # With other cards than the classic ones, the same options are put in other words.
    usual += Rules.preset("flip").describe().splitlines()
    unusual = [line for line in rules.describe().splitlines() if line not in usual]
    pitch = [_PITCHES[edition]] if edition in _PITCHES else []
    return " ".join(pitch + unusual) or "The standard rules, for a single round."


def is_about(sentence: str, card: str) -> bool:
    """Whether a line of `Rules.describe` is the one that explains the card."""
    return sentence.startswith((f"{card}: ", f"{card} ("))
