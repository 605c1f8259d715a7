"""`Rules`, its presets, and the tables of the rules page."""

import dataclasses
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import ANYTHING, examples, is_one_short_line
from random_play import random_rules

from uno_env import Card, Game, Rules, UnoError
from uno_env._support.settings import settings_of
from uno_env.rules import PRESETS, resolve_rules

OPTIONS = settings_of(Rules)
PAGE = (Path(__file__).parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")

EXPECTED_PRESETS = {
    "official": "",
    "simple": "draw_four=free",
    "spanish": "clockwise=False ending=last_left drawn_card=forced draw_four=free uno_call=catch",
    "spanish_house": "clockwise=False drawn_card=forced uno_call=catch stacking=same "
    "multi_play=True draw_four_test=no_playable challenger=anyone challenge_penalty=4 "
    "scoring=collect",
    "portuguese": "stacking=draw_two bluff_penalty=6 uno_call=strict reshuffle=flip",
    "party": "stacking=same seven_zero=True jump_in=True",
}


def changes(preset):
    options = Rules.preset(preset).to_dict()
    return {name: value for name, value in options.items() if value != Rules().to_dict()[name]}


def test_the_presets_never_change():
    found = {name: {f"{k}={v}" for k, v in changes(name).items()} for name in PRESETS}
    assert found == {name: set(text.split()) for name, text in EXPECTED_PRESETS.items()}


def test_random_rule_sets_reach_every_option_and_choice():
    rng = random.Random(0)
    drawn = [random_rules(rng, any_deck=bool(number % 2)) for number in range(200)]
    for name, option in OPTIONS.items():
        values = {getattr(rules, name) for rules in drawn}
        assert values >= set(option.choices) and values != {option.default}, name


@pytest.mark.parametrize(
    ("options", "remedy"),
    [
        ({"players": 1}, "players must be a whole number from 2 to 10"),
        ({"players": 11}, "players must be a whole number from 2 to 10"),
        ({"players": 2.0}, "players must be a whole number"),
        ({"hand_size": True}, "hand_size must be a whole number"),
        ({"hand_size": 0}, "hand_size must be a whole number from 1"),
        ({"hand_size": 10, "players": 10}, "at most 9"),
        ({"hand_size": 50}, "at most 49"),
        ({"teams": True}, "4, 6, 8 or 10 players"),
        ({"teams": True, "players": 5}, "4, 6, 8 or 10 players"),
        ({"teams": True, "players": 4, "ending": "last_left"}, "ending='first_out'"),
        ({"jump_in": "no"}, "jump_in must be true or false"),
        ({"stacking": "mixd"}, "Did you mean 'mixed'"),
        ({"stacking": True}, "off, draw_two, same, mixed"),
        ({"blank_cards": 5}, "from 0 to 4"),
        ({"bluff_penalty": -1}, "from 0 to 100"),
        ({"mercy": 7}, "more than hand_size=7"),
        ({"mercy": 25, "teams": True, "players": 4}, "can't be played with teams"),
        ({"mercy": 25, "ending": "last_left"}, "can't be played with ending='last_left'"),
        ({"max_steps": 0}, "max_steps must be"),
        ({"target_score": 2**31}, "target_score must be"),
    ],
)
def test_impossible_rules_are_refused_by_name(options, remedy):
    with pytest.raises(UnoError, match=remedy):
        Rules(**options)


def test_unknown_names_are_refused_with_what_would_do():
    with pytest.raises(UnoError, match=r"Did you mean 'portuguese'.*official, simple"):
        Rules.preset("portugese")
    with pytest.raises(UnoError, match="Did you mean 'jump_in'"):
        Rules.preset("party", jumpin=False)
    with pytest.raises(UnoError, match="given twice"):
        Rules.from_dict({"jump-in": True, "jump_in": False})


def test_an_option_without_effect_is_accepted_and_not_described():
    idle = Rules(draw_four="free", challenger="anyone")
    assert idle.describe() == Rules(draw_four="free").describe()
    assert Rules(challenger="anyone").describe() != Rules().describe()


def test_blanks_make_room_for_a_larger_deal():
    assert Game(Rules(players=10, hand_size=10, blank_cards=2), seed=0).hand_sizes[0] >= 10


def test_rules_are_a_frozen_value():
    rules = Rules(players=np.int64(4), stacking="Draw-Two")
    assert {rules} == {Rules(players=4, stacking="draw_two")}
    with pytest.raises(dataclasses.FrozenInstanceError):
        rules.players = 11


def test_rules_survive_every_way_of_writing_them_down():
    rng = random.Random(0)
    for number in range(60):
        rules = random_rules(rng, any_deck=bool(number % 2))
        typed = {k.upper().replace("_", "-"): f" {v} " for k, v in rules.to_dict().items()}
        typed["NEW-CARDS"] = json.dumps(rules.to_dict()["new_cards"])
        assert Rules.from_dict(typed) == rules
        assert Rules.from_dict(json.loads(json.dumps(rules.to_dict()))) == rules
        assert pickle.loads(pickle.dumps(rules)) == rules
        assert eval(repr(rules), {"Rules": Rules, "Card": Card}) == rules


def test_players_beside_rules():
    assert resolve_rules("party", 4) == Rules.preset("party", players=4)
    assert resolve_rules(Rules(players=4), 4) == Rules(players=4)
    with pytest.raises(UnoError, match="conflicts"):
        resolve_rules(Rules(players=4), 3)


CHOICES = st.sampled_from([choice for option in OPTIONS.values() for choice in option.choices])
NUMBER_LIKE = st.text("0123456789e._,- ", max_size=8)


@examples(300)
@given(
    st.dictionaries(
        st.sampled_from([*OPTIONS, "preset", "", 7]), ANYTHING | CHOICES | NUMBER_LIKE, max_size=2
    )
    | ANYTHING
)
def test_the_reader_gives_playable_rules_or_one_line(values):
    try:
        rules = Rules.from_dict(values)
    except UnoError as error:
        assert is_one_short_line(error)
    else:
        assert Game(rules, seed=0).legal_actions()


def markdown_table(header, rows):
    lines = [f"| {' | '.join(cells)} |" for cells in [header, *rows]]
    return "\n".join([lines[0], "|---" * len(header) + "|", *lines[1:]])


def options_table():
    def values(option):
        if option.name == "deck":
            return "`classic`, [an edition](cards.md#decks) or [a list](#your-own-deck)"
        if option.name == "new_cards":
            return "none, or [`Card`s](cards.md#inventing-a-card)"
        if option.kind is int:
            return f"`{option.default}` ({option.metadata['low']} to {option.metadata['high']:,})"
        others = [value for value in option.choices or (True, False) if value != option.default]
        return ", ".join(f"`{value}`" for value in [option.default, *others])

    rows = [[f"`{name}`", values(each), each.metadata["help"]] for name, each in OPTIONS.items()]
    return markdown_table(["option", "values, default first", "meaning"], rows)


def test_the_rules_page_has_the_options():
    assert f"\n\n{options_table()}\n\n" in PAGE, f"docs/rules.md should have:\n{options_table()}"


@pytest.mark.parametrize("preset", PRESETS)
def test_the_rules_page_has_what_each_preset_changes(preset):
    row = next(line for line in PAGE.splitlines() if line.startswith(f"| `{preset}` |"))
    changed = ", ".join(f"`{name}={value}`" for name, value in changes(preset).items())
    assert row.endswith(f"| {changed} |")
