import subprocess
import sys

import numpy as np
import pettingzoo
import pytest
from any_deck import DECKS
from drivers import choose, hand_and_table
from pettingzoo.test import api_test, render_test, seed_test
from pettingzoo.utils import wrappers

import uno_env
from uno_env import BatchEnv, Game, IllegalActionError, Record, Rules, UnoError, action_name
from uno_env.encodings import CARDS_STATE
from uno_env.render import FRAME_SIZE
from uno_env.rules import PRESETS

# What api_test remarks on is by design, and the same in PettingZoo's own card games.
pytestmark = pytest.mark.filterwarnings(
    "ignore:Observation is not a NumPy array",
    "ignore:Observation space for each agent probably",
    "ignore:Action mask numpy array is all zeros",
)


def started(seed=0, **options):
    env = uno_env.env(**options)
    env.reset(seed=seed)
    return env


def play(env):
    """Run the usual loop. Returns what `last` paid to each agent in all."""
    totals = dict.fromkeys(env.possible_agents, 0.0)
    for agent in env.agent_iter():
        observation, reward, terminated, truncated, _ = env.last()
        totals[agent] += reward
        env.step(None if terminated or truncated else choose(observation["action_mask"]))
    return list(totals.values())


@pytest.mark.parametrize("players", [2, 3, 4, 10])
def test_pettingzoos_own_tests_pass(players):
    rules = Rules(players=players, max_steps=60)
    api_test(uno_env.env(rules), num_cycles=100)
    api_test(uno_env.env(players=players), num_cycles=20)
    seed_test(lambda: uno_env.env(players=players), num_cycles=10)


@pytest.mark.parametrize(
    "options",
    [
        *({"rules": preset} for preset in PRESETS),
        *({"encoding": encoding} for encoding in ("planes", "history", hand_and_table)),
        {"rules": Rules(scoring="lowest", hand_size=2, voluntary_draw=False), "reward": "points"},
        {"rules": Rules(players=4, teams=True, voluntary_draw=False), "skip_forced": True},
    ],
)
def test_api_test_passes_with_any_argument(options):
    api_test(uno_env.env(**options), num_cycles=40)


@pytest.mark.parametrize("rules", DECKS.values(), ids=DECKS)
def test_pettingzoos_own_tests_pass_on_every_deck(rules):
    api_test(uno_env.env(rules), num_cycles=40)
    seed_test(lambda: uno_env.env(rules), num_cycles=10)


def test_a_player_who_is_put_out_holds_nothing_and_ends_with_the_others():
    hands = [["wild +10", "red 1"], ["blue 1", "blue 2", "blue 3"], ["green 1"]]
    env = uno_env.env(Rules.preset("no_mercy", players=3, mercy=12))
    env.reset(seed=0, options={"position": {"hands": hands, "top": "red 5"}})
    env.step("wild +10 red")
    env.step("draw")
    assert (env.agent_selection, any(env.terminations.values())) == ("player_2", False)
    assert env.observation_space("player_1").contains(env.observe("player_1"))
    assert (4 * CARDS_STATE.split(env.state())["hands"].sum(axis=1))[:3].tolist() == [1, 0, 1]
    assert play(env)[1] == -0.5 and env.game.places[1] > 1


@pytest.mark.parametrize("reward", ["win", "rank", "points"])
def test_last_pays_each_reward_exactly_once(reward):
    env = started(rules="spanish_house", players=3, reward=reward)
    assert play(env) == pytest.approx(env.game.rewards)
    assert any(env.game.rewards)


def test_all_end_on_one_step_though_some_went_out_earlier():
    env = started(rules="spanish", players=4)
    while not env.game.is_over:
        assert not any(env.terminations.values())
        env.step(choose(env.last()[0]["action_mask"]))
    assert list(env.terminations.values()) == [True] * 4
    assert sorted(env.rewards.values()) == pytest.approx([-1, -1 / 3, 1 / 3, 1])


def test_only_the_agent_to_act_has_a_mask_and_each_sees_its_own_view():
    env = started(players=3)
    for seat, agent in enumerate(env.agents):
        seen = env.observe(agent)
        assert env.observation_space(agent).contains(seen)
        assert seen["action_mask"].any() == (agent == env.agent_selection)
        assert np.array_equal(seen["observation"], env.game.view(seat).observation())


@pytest.mark.parametrize("rules", ["official", *DECKS.values()], ids=["official", *DECKS])
def test_the_state_is_the_batchs_and_lies_in_its_space(rules):
    env, batch = started(5, rules=rules), BatchEnv(rules, 1, seed=5)
    batch.reset()
    assert np.array_equal(env.state(), batch.state()[0])
    while not env.game.is_over:
        env.step(env.game.legal_actions()[0])
        assert env.state_space.contains(env.state())


def test_actions_may_be_names_numpy_integers_or_arrays_of_no_dimension():
    env, game = started(), Game(seed=0)
    for spelled in (action_name, np.int64, np.uint8, np.array):
        env.step(spelled(game.legal_actions()[0]))
        game.step(game.legal_actions()[0])
    assert env.game.events == game.events


def test_after_the_end_only_none_is_taken_and_then_only_reset():
    env = started(illegal_action="forfeit")
    env.step(81)
    with pytest.raises(IllegalActionError, match="with None, not 60"):
        env.step(60)
    assert sorted(play(env)) == [-1, 1]
    for call in (env.last, lambda: env.step(None)):
        with pytest.raises(UnoError, match=r"Call reset\(\) first"):
            call()
    env.reset(options={"unknown": "ignored"})
    assert env.agents == ["player_0", "player_1"]


def test_nothing_is_shown_before_reset():
    env = uno_env.env(render_mode="ansi")
    for call in (env.last, env.state, env.render, lambda: next(env.agent_iter())):
        with pytest.raises(UnoError, match=r"Call reset\(\) first"):
            call()


@pytest.mark.parametrize("agent", ["player_2", 0, -1, None, []])
def test_an_unknown_agent_is_refused(agent):
    env = started()
    for call in (env.observe, env.observation_space, env.action_space):
        with pytest.raises(UnoError, match="Choose from player_0, player_1"):
            call(agent)


def test_agent_iter_stops_at_max_iter():
    assert len(list(started().agent_iter(3))) == 3


def test_pettingzoos_wrappers_change_nothing():
    env = wrappers.TerminateIllegalWrapper(uno_env.raw_env(), illegal_reward=-1)
    env = wrappers.OrderEnforcingWrapper(wrappers.AssertOutOfBoundsWrapper(env))
    env.reset(seed=0)
    assert play(env) == play(started())


def test_its_game_can_be_recorded():
    env = started(rules="party", skip_forced=True)
    play(env)
    assert Record.from_game(env.game).replay().scores == env.game.scores


def test_render_modes(capsys):
    render_test(uno_env.env)
    capsys.readouterr()
    assert started(render_mode="ansi").render() == str(Game(seed=0))
    assert started(render_mode="rgb_array").render().shape == (*FRAME_SIZE[::-1], 3)
    env = started(render_mode="human")
    env.step("draw")
    assert capsys.readouterr().out == f"{Game(seed=0)}\n\n{env.game}\n\n"
    with pytest.warns(UserWarning, match="render_mode"):
        assert started().render() is None


def test_a_first_step_imports_no_agents_or_drawing():
    script = (
        "import sys, uno_env; env = uno_env.env(); env.reset(); env.last();"
        "env.step(env.game.legal_actions()[0]); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert "uno_env.envs.aec" in loaded
    assert not {"torch", "uno_env.agents", "uno_env.render", "rich"} & set(loaded)


@pytest.mark.skipif(not hasattr(pettingzoo, "make"), reason="This PettingZoo has no registry.")
def test_pettingzoos_registry_makes_it():
    env = pettingzoo.make("aec", "uno_env/uno-v0", rules="party", players=3)
    env.reset(seed=4)
    assert env.game.hand(2) == Game("party", 4, players=3).hand(2)
