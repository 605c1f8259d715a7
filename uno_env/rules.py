"""The options of the game, and their named presets."""

import functools
import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from uno_env._support.settings import check_settings, read_keys, setting, settings_of
from uno_env.cards import CLASSIC_CATALOG, MAX_BLANKS, MAX_DECK, MAX_PLAYERS, Card, Catalog
from uno_env.cards.card import read_new_cards
from uno_env.cards.decks import cards_in_play, deck_as_text, deck_in_words, read_deck
from uno_env.cards.editions import CLASSIC as CLASSIC
from uno_env.cards.rule_checks import check_rules
from uno_env.cards.words import cards_in_words, in_general
from uno_env.errors import UnoError, short_repr

__all__ = ["EDITIONS", "PRESETS", "Rules"]

PRESETS: Mapping[str, Mapping[str, Any]] = {
    "official": {},
    "simple": {"draw_four": "free"},
    "spanish": {
        "clockwise": False,
        "ending": "last_left",
        "drawn_card": "forced",
        "draw_four": "free",
        "uno_call": "catch",
    },
    "spanish_house": {
        "clockwise": False,
        "scoring": "collect",
        "drawn_card": "forced",
        "draw_four_test": "no_playable",
        "challenger": "anyone",
        "challenge_penalty": 4,
        "stacking": "same",
        "multi_play": True,
        "uno_call": "catch",
    },
    "portuguese": {
        "reshuffle": "flip",
        "bluff_penalty": 6,
        "stacking": "draw_two",
        "uno_call": "strict",
    },
    "party": {"stacking": "same", "seven_zero": True, "jump_in": True},
}
"""The rule sets with the classic deck, by name, each as the options that it changes."""
# The first three keep the game's tree small. The others make a bluff worth trying: with so few
# cards, the official rules would make it right to challenge every +4.
_SMALL_GAME_OPTIONS = {
    "reshuffle": "never",
    "voluntary_draw": False,
    "drawn_card": "forced",
    "last_card": "no_wild",
    "draw_four_test": "no_playable",
    "bluff_penalty": 1,
}
# These go by name wherever a preset does. They stand apart from PRESETS because they seat only two,
# and programs loop over the presets at any table size.
SMALL_GAMES: Mapping[str, Mapping[str, Any]] = {
    "tiny": {
        "deck": ("red 1", "red 1", "red 2", "green 2", "green 2", "wild", "+4"),
        "hand_size": 2,
        **_SMALL_GAME_OPTIONS,
    },
    "small": {
        "deck": (*["red 1"] * 2, *["red 2"] * 2, *["green 1"] * 2, *["green 2"] * 2, "wild", "+4"),
        "hand_size": 3,
        **_SMALL_GAME_OPTIONS,
    },
}
# These stand apart too, as a program that loops over the presets may count on the classic cards.
EDITIONS: Mapping[str, Mapping[str, Any]] = {
    "flip": {"deck": "flip"},
    "no_mercy": {
        "deck": "no_mercy",
        "target_score": 1000,
        "voluntary_draw": False,
        "drawn_card": "forced",
        "draw_until_playable": True,
        "draw_four": "free",
        "stacking": "at_least",
        "seven_zero": True,
        "mercy": 25,
        "opening": "number",
    },
    "all_wild": {"deck": "all_wild", "draw_four": "free"},
}
"""As `PRESETS`, for `flip`, `no_mercy` and `all_wild`, which have other cards."""
NAMED_RULES = {**PRESETS, **EDITIONS, **SMALL_GAMES}


def _has_challenges(rules: "Rules") -> bool:
    return rules.draw_four == "challenge"


@dataclass(frozen=True, kw_only=True, repr=False)
class Rules:
    """One table's rules, checked when made. The defaults are the `official` preset.

    An option that has no effect beside the others is accepted. `deck` is an edition's name, or up
    to 250 cards as a list, a table of counts or text, in which `#` begins a comment:

    | `deck` | has |
    |---|---|
    | `"r1 r2 wild +4"`, `["red 1", "red 2", "wild", "+4"]` | These four cards. |
    | `"2x red 1"`, `"2 red 1"`, `"red 1 x2"`, `"red 1: 2"`, `{"red 1": 2}` | Two copies. |
    | `"red 0-9"`, `"red 0 to 9"` | One of each number, or with a count that many of each. |
    | `"classic without 7-9, 2x wild"` | No 7, 8 or 9, two wilds fewer, and all the +4s. |
    | `"2x classic"` | Two boxes. |
    | `"no_mercy: 3x red 1-3, wild +10"` | Just these of that edition's cards. |
    """

    # `says` puts a value into words for `describe`; `when` tells if the option has any effect.
    players: int = setting(
        2, "Seats at the table.", low=2, high=MAX_PLAYERS, says="There are {} players."
    )
    hand_size: int = setting(
        7, "Cards dealt to each player.", low=1, high=51, says="Each is dealt a hand of {}."
    )
    deck: Sequence[str] = setting(
        CLASSIC,
        "The cards in play, apart from blanks.",
        says="The deck is {}.",
        when=lambda rules: rules.deck != CLASSIC,
    )
    new_cards: Sequence[Card] = setting((), "Cards of your own, added to the deck.", says={})
    clockwise: bool = setting(
        True,
        "Whether play starts towards higher seats.",
        says={
            True: "Play starts clockwise, towards higher seats.",
            False: "Play starts anticlockwise, towards lower seats.",
        },
    )
    ending: Literal["first_out", "last_left"] = setting(
        "first_out",
        "When a round stops.",
        says={
            "first_out": "The first player to empty their hand wins the round.",
            "last_left": "A round goes on until one player is left; the sooner out, the better.",
        },
    )
    scoring: Literal["none", "collect", "lowest"] = setting(
        "none",
        "One round, or how a match of rounds is scored.",
        says={
            "none": "The game is a single round.",
            "collect": "Going out scores the opponents' cards, and the highest total wins.",
            "lowest": "Cards still held count against their holder, and the lowest total wins.",
        },
    )
    target_score: int = setting(
        500,
        "The total that ends a match.",
        low=1,
        high=1_000_000,
        says="The match ends after the round in which a total reaches {}.",
        when=lambda rules: rules.scoring != "none",
    )
    teams: bool = setting(
        False,
        "Play in pairs, partners opposite.",
        says={True: "Players opposite each other are partners, and win together."},
    )
    voluntary_draw: bool = setting(
        True,
        "Whether a player who can play may draw instead.",
        says={
            True: "A player may draw instead of playing.",
            False: "A player may draw only when unable to play.",
        },
    )
    drawn_card: Literal["optional", "forced"] = setting(
        "optional",
        "Whether a playable drawn card must be played.",
        says={
            "optional": "A playable drawn card may be played at once, or kept.",
            "forced": "A playable drawn card must be played at once.",
        },
    )
    draw_until_playable: bool = setting(
        False,
        "Whether a draw goes on until a card is playable.",
        says={False: "A draw is one card.", True: "A draw goes on until a card is playable."},
    )
    reshuffle: Literal["shuffle", "flip", "never"] = setting(
        "shuffle",
        "How the discards become the draw pile, if they do.",
        says={
            "shuffle": "When the draw pile runs out, the discards are shuffled.",
            "flip": "When the draw pile runs out, the discards are turned over unshuffled.",
            "never": "When the draw pile runs out, a player who can play must, and the others "
            "pass by drawing nothing. If all pass in a row, the round ends, and the fewer points "
            "held, the better.",
        },
    )
    last_card: Literal["any", "no_wild", "number"] = setting(
        "any",
        "What a hand may end on.",
        says={
            "no_wild": "A player's last card can't be played if it is a wild, a +4 or a blank.",
            "number": "A player's last card can be played only if it is a number card.",
        },
    )
    draw_four: Literal["challenge", "free", "enforced"] = setting(
        "challenge",
        "Whether a dishonest +4 is a bluff, is no different, or is illegal.",
        says={
            "challenge": "A +4 may be played as a bluff, and may be challenged.",
            "free": "A +4 may be played whatever else its player holds.",
            "enforced": "Only an honest +4 may be played.",
        },
    )
    draw_four_test: Literal["no_color", "no_playable"] = setting(
        "no_color",
        "What makes a +4 honest.",
        says={
            "no_color": "A +4 is honest if its player holds no card of the colour in force.",
            "no_playable": "A +4 is honest if its player has no other kind of card to play.",
        },
        when=lambda rules: rules.draw_four != "free",
    )
    challenger: Literal["victim", "anyone"] = setting(
        "victim",
        "Who may challenge a +4.",
        says={"victim": "Only its victim may challenge.", "anyone": "Any opponent may challenge."},
        when=_has_challenges,
    )
    bluff_penalty: int = setting(
        4,
        "Cards that a caught bluffer draws.",
        high=100,
        says="A caught bluffer draws {}, in place of the victim.",
        when=_has_challenges,
    )
    challenge_penalty: int = setting(
        2,
        "Extra cards that a wrong challenger draws.",
        high=100,
        says="A wrong challenger draws {} extra.",
        when=_has_challenges,
    )
    stacking: Literal["off", "draw_two", "same", "mixed", "at_least"] = setting(
        "off",
        "Which cards pass a penalty on.",
        says={
            "off": "A penalty can't be passed on.",
            "draw_two": "A +2 on a +2 passes the whole penalty on.",
            "same": "A +2 on a +2, or a +4 on a +4, passes the whole penalty on.",
            "mixed": "A +4, or a playable +2, on either card passes the whole penalty on.",
            "at_least": "A penalty card that draws at least as many as the last one passes the "
            "whole penalty on, whatever its colour.",
        },
    )
    multi_play: bool = setting(
        False,
        "Several cards of one number in a turn (the carousel).",
        says={True: "After a number card, more cards of that number may follow in the same turn."},
    )
    uno_call: Literal["automatic", "catch", "strict"] = setting(
        "automatic",
        "What it costs not to call UNO.",
        says={
            "automatic": "Nobody needs to call UNO.",
            "catch": "A player left with one card calls UNO, or draws 2 if an opponent notices.",
            "strict": "A player left with one card calls UNO, or draws 2.",
        },
    )
    seven_zero: bool = setting(
        False,
        "A 7 swaps two hands, and a 0 passes all hands on.",
        says={True: "A 7 swaps its player's hand with another, and a 0 passes every hand on."},
    )
    jump_in: bool = setting(
        False,
        "The identical coloured card may be played out of turn.",
        says={True: "Whoever holds the twin of a coloured card may play it on top, out of turn."},
    )
    blank_cards: int = setting(
        0,
        "Extra wild cards whose rule the table chooses.",
        high=MAX_BLANKS,
        says="Blank cards in the deck: {}.",
        when=lambda rules: rules.blank_cards > 0,
    )
    blank_effect: Literal["wild", "swap_hands", "shuffle_hands"] = setting(
        "wild",
        "What a blank card does.",
        says={
            "wild": "A blank is a plain wild card.",
            "swap_hands": "A blank is a wild card that swaps its player's hand with another.",
            "shuffle_hands": "A blank is a wild card that pools all hands and deals them out.",
        },
        when=lambda rules: rules.blank_cards > 0,
    )
    mercy: int = setting(
        0,
        "The size of hand that puts its holder out of the round; 0 for none.",
        high=MAX_DECK,
        says="Whoever comes to hold {} cards is out of the round, which earns its winner 250.",
        when=lambda rules: rules.mercy > 0,
    )
    opening: Literal["any", "number"] = setting(
        "any",
        "Which cards may open a round.",
        says={"number": "Only a number card opens a round."},
    )
    max_steps: int = setting(
        10_000,
        "Decisions in one round before the game is truncated.",
        low=1,
        high=100_000_000,
        says="If a round takes {:,} decisions, the game stops and nobody wins.",
    )

    def __post_init__(self) -> None:
        check_settings(self)
        object.__setattr__(self, "deck", read_deck(self.deck))
        object.__setattr__(self, "new_cards", read_new_cards(self.new_cards))
        check_rules(self)

    @classmethod
    def preset(cls, name: str, **options: Any) -> "Rules":
        """One of `PRESETS` or `EDITIONS`, `tiny`, `small` or `random:seed=7`, with any changes."""
        # Compiled code is built afresh whenever a module that this file names at its top changes.
        from uno_env.random_rules.naming import named_options

        changed = read_keys(options, list(settings_of(Rules)), "rule option")
        return cls(**{**named_options(name, NAMED_RULES), **changed})

    @classmethod
    def random(
        cls, seed: int, vary: Literal["all", "options", "cards"] = "all", **options: Any
    ) -> "Rules":
        """A game with random options and invented cards, which is the same in every release.

        Its deck is the classic one, No Mercy or All Wild. `vary="options"` invents no card and may
        also choose Flip, and `vary="cards"` adds cards to `official`. Any options that are given,
        such as `players`, then change it.
        """
        from uno_env.random_rules.drawing import random_options

        return cls.preset("official", **random_options(seed, vary) | options)

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> "Rules":
        """Rules from a table of options as people type them, with an optional `preset` key."""
        declared = settings_of(Rules)
        options = read_keys(values, ["preset", *declared], "rule option")
        preset = options.pop("preset", "official")
        return cls.preset(preset, **{key: declared[key].read(options[key]) for key in options})

    @property
    def cards(self) -> list[str]:
        """Every card in play, the blanks and new cards included, in order of id."""
        named = zip(self._catalog.cards, self._copies, strict=True)
        return [name for name, copies in named for _ in range(copies)]

    @property
    def actions(self) -> tuple[str, ...]:
        """The names of this game's actions, by id. Any part of the classic deck has the same 82."""
        return self._catalog.actions

    @property
    def card_names(self) -> tuple[str, ...]:
        """The names of the kinds of card, by id. Any part of the classic deck has the same 55."""
        return self._catalog.cards

    @functools.cached_property
    def _catalog(self) -> Catalog:
        return cards_in_play(self.deck, self.blank_cards, self.new_cards)[0]

    @functools.cached_property
    def _copies(self) -> tuple[int, ...]:
        """How many of each of the catalog's cards are in play."""
        return cards_in_play(self.deck, self.blank_cards, self.new_cards)[1]

    @functools.cached_property
    def _symbols(self) -> list[Card]:
        """Each kind of card that is in play, whatever its colours."""
        sides = (zip(faces, self._copies, strict=True) for faces in self._catalog.faces)
        return list(dict.fromkeys(face.card for side in sides for face, copies in side if copies))

    @functools.cached_property
    def _fits_classic(self) -> bool:
        """Whether the cards are the classic deck's or a part of them, with any blanks."""
        are_classic = self._catalog is CLASSIC_CATALOG
        return are_classic and all(map(int.__le__, self._copies, CLASSIC_CATALOG.box))

    def to_dict(self) -> dict[str, Any]:
        """The options by name, fit for JSON and for `from_dict`."""
        options = {name: getattr(self, name) for name in settings_of(Rules)}
        options["deck"] = self.deck if isinstance(self.deck, str) else list(self.deck)
        return options | {"new_cards": [card.to_dict() for card in self.new_cards]}

    def describe(self) -> str:
        """The options in force in plain words, one sentence a line, and then any unusual cards."""
        lines = []
        for name, declared in settings_of(Rules).items():
            says, value = declared.metadata["says"], getattr(self, name)
            if declared.metadata.get("when", bool)(self):
                line = says if isinstance(says, str) else says.get(value, "")
                lines.append(line.format(deck_in_words(value) if name == "deck" else value))
        if self._catalog is not CLASSIC_CATALOG:
            lines = [line if "The deck is" in line else in_general(line) for line in lines]
            lines += cards_in_words(self._symbols, self.new_cards)
        return "\n".join(filter(None, lines))

    def __getstate__(self) -> dict[str, Any]:
        return self.to_dict()

    def __setstate__(self, options: dict[str, Any]) -> None:
        vars(self).update(vars(stored_rules(options)))

    def __str__(self) -> str:
        preset, changes = nearest_preset(self)
        return ", ".join([preset, *(f"{key}={value}" for key, value in changes.items())])

    def __repr__(self) -> str:
        preset, changes = nearest_preset(self)
        return f"Rules.preset({preset!r}{''.join(f', {k}={v!r}' for k, v in changes.items())})"


def nearest_preset(rules: Rules) -> tuple[str, dict[str, Any]]:
    """The preset that is most like the rules, with the table size and the options that differ."""

    def changes(preset: str) -> dict[str, Any]:
        return {
            name: value
            for name, declared in settings_of(Rules).items()
            if (value := getattr(rules, name)) != NAMED_RULES[preset].get(name, declared.default)
            or name == "players"
        }

    names = [*PRESETS, *(name for name in SMALL_GAMES if "deck" not in changes(name))]
    if rules._catalog.edition in EDITIONS:
        names = [rules._catalog.edition]
    preset, found = min(((name, changes(name)) for name in names), key=lambda pair: len(pair[1]))
    if "deck" in found:
        found["deck"] = deck_as_text(rules.deck)
    if "new_cards" in found:
        found["new_cards"] = list(rules.new_cards)
    return preset, found


def _checked_players(players: object) -> int:
    return settings_of(Rules)["players"].check(players)


@functools.lru_cache(maxsize=128)
def _preset(name: str, players: int) -> Rules:
    return Rules.preset(name, players=players)


def stored_rules(options: dict[str, Any]) -> Rules:
    """`Rules.from_dict` for what `to_dict` wrote. It is quick for rules that it has seen before."""
    return _rules_in(json.dumps(options))


@functools.lru_cache(maxsize=128)
def _rules_in(text: str) -> Rules:
    return Rules.from_dict(json.loads(text))


def resolve_rules(rules: Rules | str, players: int | None = None) -> Rules:
    """The rules that the pair of arguments `rules=` and `players=` stands for."""
    if isinstance(rules, str):
        return _preset(rules, 2 if players is None else _checked_players(players))
    if not isinstance(rules, Rules):
        raise UnoError(
            f"rules must be a Rules or one of {', '.join(NAMED_RULES)}, not {short_repr(rules)}."
        )
    if players is not None and _checked_players(players) != rules.players:
        raise UnoError(
            f"players={players} conflicts with rules for {rules.players} players. "
            "Leave players out, or set it in the rules."
        )
    return rules
