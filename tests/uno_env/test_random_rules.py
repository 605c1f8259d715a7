"""`Rules.random`: that it never changes, always makes a game, and keeps the test cards unseen."""

import hashlib
import json
from pathlib import Path

import numpy as np
import pytest

from uno_env import Card, Game, Rules, UnoError, agents
from uno_env.agents.envs.seated_games import SeatedGames
from uno_env.cards.editions import DECKS
from uno_env.cli import main
from uno_env.engine.state import GAME_OVER
from uno_env.random_rules import TEST_SEEDS
from uno_env.random_rules.drawing import VARIED, random_options
from uno_env.rule_lists import read_rules

PINNED = json.loads((Path(__file__).parents[1] / "fixtures" / "random_rules.json").read_text())


def digest(vary):
    drawn = [random_options(seed, vary) for seed in [*range(300), *TEST_SEEDS[:200], 2**63 - 1]]
    return hashlib.sha256(json.dumps(drawn, sort_keys=True).encode()).hexdigest()


def effects(card):
    """Which fields act, and at whom, but not how much."""
    hands = card.hands != "stay" and card.hands
    return card.draw and card.target, bool(card.skip), card.reverse, hands, card.discard_color


@pytest.mark.parametrize("vary", VARIED)
def test_a_seed_is_the_same_game_in_every_release(vary):
    assert digest(vary) == PINNED["digests"][vary]
    for seed, options in PINNED[vary].items():
        assert Rules.random(int(seed), vary) == Rules.from_dict(options)


def test_vary_keeps_the_cards_or_the_options_known():
    for seed in range(20):
        assert not Rules.random(seed, "options").new_cards
        cards = Rules.random(seed, "cards")
        assert len(cards.new_cards) >= 2 and cards == Rules(new_cards=cards.new_cards)


def test_only_the_test_seeds_have_their_kinds_of_card():
    def kinds(seeds):
        drawn = (random_options(seed, vary) for seed in seeds for vary in ("all", "cards"))
        return {effects(Card.from_dict(card)) for each in drawn for card in each["new_cards"]}

    known = {effects(card) for sides in DECKS.values() for side in sides for card in side.cards}
    known |= kinds([*range(100), TEST_SEEDS[0] - 1, TEST_SEEDS[-1] + 1])
    unseen = kinds(TEST_SEEDS[:100])
    assert len(unseen) == 6 and not unseen & known


@pytest.mark.parametrize("players", [2, 10])
def test_games_end_and_reward_skill(players):
    seeds = [*range(10), *TEST_SEEDS[:10]]
    rule_sets = [Rules.random(seed, vary, players=players) for seed in seeds for vary in VARIED]
    games = SeatedGames(rule_sets, 1800, [agents.load("random"), agents.load("heuristic_v2")])
    every = np.arange(games.size)
    seats = every // len(rule_sets) % players
    games.deal(every, every, (np.arange(players) == seats[:, None]).astype(np.int64))
    assert (games.states["phase"] == GAME_OVER).all()
    assert games.states["steps"].mean() < 300
    assert (games.states["places"][every, seats] == 1).mean() > 1.25 / players


def test_a_name_goes_wherever_a_presets_does(tmp_path, capsys):
    rules = Rules.random(7, "cards", players=3)
    assert Game("random:seed=7:vary=cards", players=3).rules == rules
    (file := tmp_path / "rules.toml").write_text('preset = " Random: Vary=Cards :seed=7"')
    assert read_rules(str(file), {"players": 3}) == rules
    main(["rules", "random:seed=7"])
    assert Rules.random(7).describe() in capsys.readouterr().out


@pytest.mark.parametrize(
    ("name", "message"),
    [
        ("random", "a seed, as in random:seed=7"),
        ("random:7", "named like random:seed=7"),
        ("random:seed=-1", "seed must be a whole number"),
        ("random:sed=1", "Did you mean 'seed'"),
        ("random:seed=1:vary=card", "Did you mean 'cards'"),
    ],
)
def test_a_wrong_name_is_refused(name, message):
    with pytest.raises(UnoError, match=message):
        read_rules(name, {})
