import copy
import random
from collections import Counter

import numpy as np
import pytest
from random_play import random_rules

from uno_env import Game, Rules, UnoError, action_id, action_name, agents
from uno_env.agents.neural.frozen import FrozenNetwork
from uno_env.agents.search.agent import SearchAgent
from uno_env.agents.search.belief import deal_likely
from uno_env.agents.search.leaves import leaf_values
from uno_env.engine.compiler.jit import kernel
from uno_env.engine.knowledge import show_hand
from uno_env.engine.state import copy_states


@kernel
def deal(states, seat, seed):
    deal_likely(states[0], seat, seed)


def likely_games(view, count):
    for seed in range(count):
        states = copy_states(view._states)
        deal(states, view.seat, seed)
        yield Game._resume(view.rules, states, view._entries())


def test_it_finds_a_forced_win():
    hand = ["red 3", "red skip", "green skip", "green reverse", "red reverse"]
    game = Game.from_position("simple", [hand, ["wild"]], "red 5")
    agent = agents.load("search:simulations=300")
    while not game.is_over and game.current_player == 0:
        game.step(agent.act(game.view(0)))
    assert game.places == [1, 2]


@kernel
def show(states, holder, seat):
    show_hand(states[0], holder, 1 << seat)


def test_it_never_reads_the_hidden_cards():
    """The search is handed the true state, so nothing but its own care keeps it from peeking."""

    def choices(other_card, shown):
        hands = [["red 7", "blue 5"], [other_card]]
        game = Game.from_position("simple", hands, "red 5", draw_pile=["green 1"])
        if shown:
            show(game._states, 1, 0)
        view, agent = game.view(0), agents.load("search:simulations=300", seed=1)
        view._states = copy_states(game._states)
        return [action_name(agent.act(view)) for _ in range(10)]

    assert choices("red 1", shown=False) == choices("blue 1", shown=False)
    assert set(choices("red 1", shown=True)) == {"blue 5"}
    assert set(choices("blue 1", shown=True)) == {"red 7"}


@pytest.mark.parametrize("rules", ["simple", "spanish", "spanish_house"])
def test_its_choices_do_not_depend_on_the_games_reward(rules):
    def moves(reward):
        game = Game(Rules.preset(rules, players=3), 5, reward=reward)
        agent, made = agents.load("search:simulations=200"), []
        while len(made) < 40 and not game.is_over:
            made.append(agent.act(game.view(game.current_player)))
            game.step(made[-1])
        return made

    assert moves("points") == moves("win") == moves("rank")


def test_without_a_budget_it_takes_the_advice():
    game, pairs = Game("simple", 4), [(":guide=none", "heuristic"), ("", "champion")]
    pairs = [(agents.load(f"search:simulations=1{a}"), agents.load(b)) for a, b in pairs]
    while not game.is_over:
        view = game.view(game.current_player)
        for searcher, adviser in pairs:
            action = searcher.act(view)
            assert action == adviser.act(view)
        game.step(action)


def test_it_plays_under_any_rules_and_its_deals_fit_the_view():
    rng, agent = random.Random(0), agents.load("search:simulations=8")
    for seed in range(40):
        game = Game(random_rules(rng, max_steps=40, target_score=1), seed)
        while not game.is_over:
            view = game.view(game.current_player)
            [dealt] = likely_games(view, 1)
            assert np.array_equal(dealt.view(view.seat).observation(), view.observation())
            game.step(agent.act(view))


def test_a_player_who_drew_on_red_seldom_gets_red():
    hands = [["green 1", "green 2", "green 3", "green 4", "green 6"], ["red 1", "red 2"]]
    game = Game.from_position("simple", hands, "red 5", draw_pile=["blue 9"])
    game.step("draw")
    dealt = Counter(c.split()[0] for g in likely_games(game.view(1), 300) for c in g.hand(0))
    assert 0 < dealt["red"] < dealt["yellow"] / 10


def test_a_plus_four_is_mostly_trusted():
    hands = [["+4", *(f"green {number}" for number in range(8))], ["red 1", "red 2"]]
    game = Game.from_position(Rules(), hands, "red 5")
    game.step("+4 green")
    outcomes = Counter()
    for dealt in likely_games(game.view(1), 300):
        dealt.step("challenge")
        holds_red = any(card.startswith("red") for card in dealt.view(1).known_cards[0])
        outcomes[holds_red] += 1
        assert (dealt.current_player == 1) == holds_red
    assert 30 < outcomes[True] < 130


def test_it_overrules_its_guide_where_playing_on_shows_better():
    """The guide is all but sure of drawing, and any other move goes out in two."""

    class Hoarder(FrozenNetwork):
        def step(self, observations, masks, memory):
            logits = np.where(np.arange(82) == action_id("draw"), 5.0, 0.0) * masks
            return logits.astype(np.float32), np.zeros(len(masks), np.float32), memory

    guide = agents.NetworkAgent(Hoarder(), "standard", {})
    view = Game.from_position("simple", [["red skip", "red 3"], ["wild"]], "red 5").view(0)
    for simulations, expected in [(1, "draw"), (600, "red skip")]:
        assert action_name(SearchAgent(simulations, guide).act(view)) == expected


@pytest.mark.parametrize("players", [2, 4])
def test_leaves_are_valued_for_the_seat_that_acts(players):
    game = Game.from_position("simple", [["red 3"], *[["wild"]] * (players - 1)], "red 5")
    actions = np.array([action_id("red 3"), action_id("draw")])
    guide, view = agents.load("champion"), game.view(0)
    going_out, drawing = leaf_values(guide, game.rules, view._states, actions, 200, seed=0)
    assert going_out == 1 and -1 < drawing < 0.6


@pytest.mark.parametrize("deck", ["tiny", "small"])
def test_deals_hold_exactly_the_cards_of_a_custom_deck(deck):
    agent = agents.load("search:simulations=20")
    for seed in range(10):
        game = Game(deck, seed)
        while not game.is_over:
            view = game.view(game.current_player)
            [dealt] = likely_games(view, 1)
            [state] = dealt._states
            pile = np.bincount(
                state["draw_pile"][: state["draw_size"]], minlength=len(state["deck"])
            )
            assert np.array_equal(state["hands"].sum(0) + state["discarded"] + pile, state["deck"])
            game.step(agent.act(view))


def test_a_guide_must_be_a_network():
    with pytest.raises(UnoError, match="no network"):
        agents.load("search:guide=greedy")


def test_copies_share_the_guide_and_not_the_chance():
    agent = agents.load("search:guide=champion")
    twin = copy.deepcopy(agent)
    assert twin._guides is agent._guides and not np.shares_memory(twin._stream, agent._stream)
