import copy
import pickle
from itertools import pairwise

import numpy as np
import pytest
from any_deck import DECKS
from drivers import choose, hand_and_table

from uno_env import BatchEnv, Game, IllegalActionError, Rules, UnoError
from uno_env.encodings import CARDS_STATE, STATE
from uno_env.envs.batch import episode_seed

MIXED = [
    Rules.preset("party", players=10, hand_size=2),
    Rules.preset("spanish", players=3, hand_size=2),
    Rules(hand_size=3, max_steps=12),
    Rules(players=4, teams=True, hand_size=1, scoring="collect", target_score=60),
]


def rollout(batch, steps):
    """The reset and each step."""
    results = [batch.reset()]
    for _ in range(steps):
        results.append(batch.step([choose(mask) for mask in results[-1].action_mask]))
    return results


@pytest.mark.parametrize("encoding", ["standard", hand_and_table])
@pytest.mark.parametrize("reward", [None, "points"])
@pytest.mark.many_games
def test_each_row_is_a_run_of_games_that_restart_within_the_step(encoding, reward):
    batch = BatchEnv(MIXED, 6, seed=9, encoding=encoding, reward=reward)
    assert batch.rules == MIXED + MIXED[:2]
    steps, endings = rollout(batch, 100), set()
    for row, rules in enumerate(batch.rules):
        episode = 0
        game = Game(rules, episode_seed(9, row, episode), reward=reward)
        for before, after in pairwise(steps):
            seen = game.view(game.current_player).observation(encoding)
            assert before.player[row] == game.current_player
            assert np.array_equal(before.observation[row], seen)
            paid = np.array(game.rewards)
            game.step(choose(before.action_mask[row]))
            expected = np.pad(game.rewards - paid, (0, 10 - rules.players))
            assert np.allclose(after.rewards[row], expected, atol=1e-6)
            flags = (after.terminated[row], after.truncated[row])
            assert flags == (game.places is not None, game.is_truncated)
            assert (row in after.final_observations) == game.is_truncated
            if game.is_truncated:
                last = [game.view(seat).observation(encoding) for seat in range(rules.players)]
                assert np.array_equal(after.final_observations[row], last)
            if game.is_over:
                endings.add(flags)
                episode += 1
                game = Game(rules, episode_seed(9, row, episode), reward=reward)
    assert endings == {(True, False), (False, True)}


@pytest.mark.parametrize("threads", [2, 3, 20])
@pytest.mark.many_games
def test_results_do_not_depend_on_the_threads(threads):
    expected = rollout(BatchEnv(MIXED, 99, 0, skip_forced=True), 40)
    np.testing.assert_equal(
        rollout(BatchEnv(MIXED, 99, 0, threads, skip_forced=True), 40), expected
    )


@pytest.mark.parametrize("encoding", ["standard", "history", hand_and_table])
@pytest.mark.many_games
def test_without_copies_the_same_arrays_hold_the_same_results(encoding):
    expected = rollout(BatchEnv(MIXED, 9, 0, encoding=encoding), 60)
    batch = BatchEnv(MIXED, 9, 0, encoding=encoding, copy=False)
    first = step = batch.reset()
    for fresh in expected:
        np.testing.assert_equal(step, fresh)
        assert all(map(np.shares_memory, step[:6], first[:6]))
        actions = [choose(mask) for mask in step.action_mask]
        for array in step[:6]:
            array[...] = 1  # What the caller leaves there doesn't matter.
        step = batch.step(actions)


@pytest.mark.many_games
def test_a_batch_of_several_decks_plays_each_as_a_batch_of_its_own_would():
    mixed = BatchEnv(list(DECKS.values()), 6, 0, threads=2, copy=False)
    alone = [BatchEnv(rules, 6, 0, encoding="cards") for rules in DECKS.values()]
    step, steps, endings = mixed.reset(), [batch.reset() for batch in alone], 0
    for _ in range(150):
        for row, (batch, own) in enumerate(zip(alone, steps, strict=True)):
            mask = np.pad(own.action_mask[row], (0, mixed.num_actions - batch.num_actions))
            assert np.array_equal(step.action_mask[row], mask)
            assert np.allclose(step.observation[row], own.observation[row], atol=1e-6)
            assert np.array_equal(step.rewards[row, : own.rewards.shape[1]], own.rewards[row])
            steps[row] = batch.step(own.action_mask.argmax(axis=1))
        step = mixed.step(step.action_mask.argmax(axis=1))
        endings += step.terminated
    assert endings.all()
    for row, state in enumerate(map(CARDS_STATE.split, mixed.state())):
        game = mixed.game(row)
        assert (4 * state["hands"].sum(axis=1))[: game.rules.players].tolist() == game.hand_sizes
        assert 4 * state["deck"].sum() == len(game.rules.cards)
        assert state["dark_side"] == (game.side == "dark")
        assert pickle.loads(pickle.dumps(game)).legal_actions() == game.legal_actions()


def test_an_id_of_a_wider_deck_in_the_batch_is_refused():
    batch = BatchEnv(["flip", "all_wild"], 2, seed=0)
    first = batch.reset().action_mask[0].argmax()
    with pytest.raises(IllegalActionError, match=r"^Game 1: 100 is not an action.* from 0 to 30"):
        batch.step([first, 100])


def test_shapes_and_types():
    batch = BatchEnv(players=3, num_games=5, seed=0, encoding="planes")
    assert (batch.num_games, batch.observation_shape) == (5, (4, 4, 15))
    assert [(array.shape, array.dtype) for array in batch.reset()[:6]] == [
        ((5, 4, 4, 15), "float32"),
        ((5, 82), "int8"),
        ((5,), "int64"),
        ((5, 3), "float32"),
        ((5,), "bool"),
        ((5,), "bool"),
    ]


@pytest.mark.many_games
def test_skip_forced_asks_only_where_there_is_a_choice():
    steps = rollout(BatchEnv(MIXED, 8, 0, skip_forced=True), 60)
    assert min(step.action_mask.sum(axis=1).min() for step in steps) == 2


@pytest.mark.parametrize("action", [81, 82, -1])
def test_a_bad_action_names_its_game_and_no_game_changes(action):
    batch = BatchEnv(num_games=8, seed=0, threads=2)
    actions = batch.reset().action_mask.argmax(axis=1)
    untouched = copy.deepcopy(batch)
    with pytest.raises(IllegalActionError, match=r"^Game 5: .* No game has changed"):
        batch.step(np.where(np.arange(8) == 5, action, actions))
    np.testing.assert_equal(batch.step(actions), untouched.step(actions))


def test_reset_deals_new_games_unless_it_is_given_the_seed():
    batch = BatchEnv(num_games=4, seed=2)
    first = batch.reset()
    assert not np.array_equal(batch.reset().observation, first.observation)
    np.testing.assert_equal(batch.reset(2), first)


def test_the_state_shows_every_hand_and_a_game_is_a_copy():
    batch = BatchEnv(MIXED, 4, seed=0)
    rollout(batch, 5)
    state = batch.state()
    for row, hands in enumerate(STATE.split(state)["hands"]):
        game = batch.game(row)
        assert (4 * hands.sum(axis=1))[: game.rules.players].tolist() == game.hand_sizes
        game.step(game.legal_actions()[0])
    assert np.array_equal(batch.state(), state)


@pytest.mark.parametrize("index", [-1, 4, 1.0, True])
def test_a_game_that_is_not_there_is_refused(index):
    batch = BatchEnv(num_games=4, seed=0)
    batch.reset()
    with pytest.raises(UnoError, match="index must be a whole number from 0 to 3"):
        batch.game(index)


@pytest.mark.parametrize("threads", [0, 257, 1.5])
def test_a_bad_number_of_threads_is_refused(threads):
    with pytest.raises(UnoError, match="threads must be a whole number from 1 to 256"):
        BatchEnv(threads=threads)


def test_an_encoding_that_changes_shape_is_refused():
    batch = BatchEnv(num_games=4, seed=0, encoding=lambda view: [0] * len(view.hand))
    with pytest.raises(UnoError, match="one shape for every view"):
        rollout(batch, 5)
