import itertools

import numpy as np
import pytest
from any_deck import DECKS

from uno_env import Game, Record, Rules, UnoError, action_id, action_name, agents, record_arrays
from uno_env.agents.base import hidden_seed
from uno_env.agents.scripted.agent import ScriptedAgent
from uno_env.cards import CARD_NAMES


class Cautious:
    """Remembers its game, and states its probabilities."""

    def reset(self, seed):
        self.moves = 0

    def probabilities(self, view):
        return {action_name(view.legal_actions[0]): 1.0}

    def act(self, view):
        self.moves += 1
        return view.legal_actions[0]


def replayed(data, rules, **options):
    """The records of the data's whole games, and each row's game before its action."""
    records, positions = [], []
    for _, rows in itertools.groupby(range(len(data.games)), data.games.__getitem__):
        rows = list(rows)
        game = Game(rules, data.seeds[rows[0]], **options)
        for row in rows:
            positions.append(game.copy())
            game.step(data.actions[row])
        records.append(Record.from_game(game))
    return records[:-1], positions


@pytest.mark.parametrize(
    ("names", "rules", "options"),
    [
        (["champion:sample=true", "heuristic", "random"], Rules.preset("party", players=3), {}),
        (["heuristic", Cautious], Rules(scoring="collect", target_score=60), {"reward": "points"}),
        (["uniform"], Rules(players=10, max_steps=90), {}),
        *((["heuristic", Cautious], rules, {}) for rules in DECKS.values()),
    ],
)
def test_rows_are_those_of_record_arrays_with_the_true_hands_and_the_policy(names, rules, options):
    data = agents.generate(names, rules, decisions=700, seed=3, **options)
    records, positions = replayed(data, rules, **options)
    expected = record_arrays(records)
    assert len(data.actions) == 700 and len(records) > 1
    assert np.array_equal(expected.deals, expected.games)
    for name, array in list(expected._asdict().items())[:7]:
        assert getattr(data, name).dtype == array.dtype
        assert np.array_equal(getattr(data, name)[: len(array)], array), name
    players = [agents.load(name) for name in names]
    for row, game in list(enumerate(positions))[::5]:
        seat = game.current_player
        for distance, counts in enumerate(data.hands[row]):
            holder = (seat + distance * game.direction) % rules.players
            cards = np.repeat(rules.card_names, counts)
            faces = [card.split("/")[game.side == "dark"] for card in cards]
            assert sorted(faces) == sorted(game.hand(holder))
        assert data.agents[row] == (data.games[row] + seat) % len(names)
        stated = players[data.agents[row]].probabilities(game.view(seat))
        policy = [stated.get(name, 0) for name in rules.actions]
        assert np.allclose(data.probabilities[row], policy, atol=1e-4)
        assert data.probabilities[row, data.actions[row]] > 0


def test_a_network_is_labelled_with_the_odds_that_it_plays_by():
    likeliest = agents.generate("champion:sample=false", decisions=300)
    assert np.array_equal(likeliest.probabilities, np.eye(82)[likeliest.actions])

    data = agents.generate("champion", decisions=4000)
    bluffs = [action_id(name) for name in ("challenge", "+4 red")]
    may_mix = data.masks[:, bluffs].any(axis=1)
    assert np.array_equal(data.probabilities[~may_mix], np.eye(82)[data.actions[~may_mix]])
    odds = data.probabilities[may_mix]
    taken = odds[np.arange(len(odds)), data.actions[may_mix]]
    assert 0 < taken.min() < 0.5 and np.allclose(odds.sum(axis=1), 1)
    # An action that is drawn by the odds has, on average, the sum of their squares.
    assert taken.mean() == pytest.approx((odds**2).sum(axis=1).mean(), abs=0.05)


def test_an_agent_that_states_no_probabilities_gets_one_for_its_action():
    first_legal = agents.BatchAgent(lambda observations, masks: masks.argmax(axis=1))
    data = agents.generate([first_legal, lambda view: view.legal_actions[0]], decisions=200)
    assert np.array_equal(data.probabilities, np.eye(82)[data.actions])


def test_a_subclass_of_ours_is_labelled_with_its_own_probabilities_and_not_inherited_ones():
    class Acting(ScriptedAgent):
        def act(self, view):
            return view.legal_actions[0]

    class Stating(Acting):
        def probabilities(self, view):
            return dict.fromkeys(view.legal_actions, 1 / len(view.legal_actions))

    acting, stating = (agents.generate(kind("greedy"), decisions=20) for kind in (Acting, Stating))
    assert np.array_equal(acting.probabilities, np.eye(82)[acting.actions])
    assert np.allclose(stating.probabilities, stating.masks / stating.masks.sum(1, keepdims=True))


def test_skip_forced_and_a_function_of_the_view_as_the_encoding():
    everything = agents.generate("heuristic", "simple", decisions=900)
    choices = agents.generate(
        "heuristic", "simple", decisions=300, skip_forced=True, encoding=lambda v: v.observation()
    )
    rows = np.flatnonzero(everything.masks.sum(axis=1) > 1)[:300]
    assert all(np.array_equal(a, b[rows]) for a, b in zip(choices, everything, strict=True))


def test_no_deal_repeats_within_a_seed_across_seeds_or_in_an_evaluation(tmp_path):
    deals = []
    for seed in (0, 1):
        data = agents.generate("greedy", "simple", decisions=20_000, seed=seed, encoding="planes")
        starts = np.flatnonzero(np.diff(data.games, prepend=-1))
        assert data.games[starts].tolist() == list(range(len(starts)))
        deals += [hands.tobytes() for hands in data.hands[starts]]
        evaluated = Game("simple", seed)  # an evaluation's first deal
        own = sorted(np.repeat(CARD_NAMES, data.hands[0, 0]))
        assert own != sorted(evaluated.hand(evaluated.current_player))
    assert len(set(deals)) == len(deals) > 400


def test_an_agent_is_not_made_with_the_seed_of_the_deals():
    seeds = []

    class Seeded(Cautious):
        def __init__(self, seed):
            seeds.append(seed)

    agents.generate(Seeded, decisions=1, seed=5)
    assert seeds == [hidden_seed(5, 0)]


class Boastful(Cautious):
    def probabilities(self, view):
        return {view.legal_actions[0]: 0.5}


class Fickle(Cautious):
    def act(self, view):
        return view.legal_actions[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"decisions": 0}, "decisions must be"),
        ({"decisions": 10**7}, "Give a folder as out"),
        ({"agent": "random,greedy,heuristic"}, "more seats"),
        ({"agent": Boastful}, "add up to 1"),
        ({"agent": Fickle}, "gave no chance"),
        ({"agent": lambda view: "catch"}, "isn't legal"),
        ({"encoding": "plain"}, "Unknown encoding"),
        ({"reward": "cards"}, "Unknown reward"),
    ],
)
def test_bad_input_is_refused(options, message):
    with pytest.raises(UnoError, match=message):
        agents.generate(**{"agent": "random", "decisions": 10, **options})


def test_the_seed_also_fixes_the_global_generators_and_leaves_them_as_they_were():
    def dice(view):
        return view.legal_actions[np.random.randint(len(view.legal_actions))]

    before = np.random.get_state()[1].tolist()
    first = agents.generate(dice, decisions=200).actions
    assert np.random.get_state()[1].tolist() == before
    np.random.random()
    assert (agents.generate(dice, decisions=200).actions == first).all()
