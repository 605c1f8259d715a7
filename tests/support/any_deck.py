"""Rule sets of every kind of deck, with games that are soon over."""

from uno_env import Card, Rules

ZAP = Card("zap", draw=1, target="others", copies=3)
DECKS = {
    "flip": Rules.preset("flip", players=3, hand_size=4, max_steps=300),
    "no_mercy": Rules.preset("no_mercy", players=4, mercy=12),
    "all_wild": Rules.preset("all_wild", players=3, max_steps=300),
    "invented": Rules(new_cards=[ZAP], voluntary_draw=False, hand_size=4),
    "two boxes": Rules.preset("party", deck="2x classic", players=3, hand_size=4, max_steps=300),
    "mercy": Rules(players=4, mercy=9, opening="number", stacking="at_least"),
}
