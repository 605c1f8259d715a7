import gymnasium
import pytest
from gymnasium.utils.env_checker import check_env

from uno_env import IllegalActionError, Rules, UnoError, action_name, agents
from uno_env.agents import SeatEnv, TextAgent, TextEnv
from uno_env.rules import PRESETS


def test_it_passes_gymnasiums_checks():
    check_env(TextEnv("party", players=3), skip_render_check=True)


@pytest.mark.parametrize("players", [2, 10])
@pytest.mark.parametrize("preset", PRESETS)
def test_replies_play_the_game_that_their_moves_play_in_a_seat_env(preset, players):
    rules = Rules.preset(preset, players=players, target_score=50)
    env, twin = TextEnv(rules), SeatEnv(rules, skip_forced=True)
    teacher, talker = agents.load("heuristic"), TextAgent(str)
    (prompt, info), _ = env.reset(seed=1), twin.reset(seed=1)
    is_over = False
    while not is_over:
        assert prompt == talker.prompt(env.view) and prompt in env.observation_space
        move = action_name(teacher.act(env.view))
        assert move in info["legal_actions"] and len(info["legal_actions"]) > 1
        prompt, reward, terminated, truncated, info = env.step(f"Let me see.\nMove: {move}")
        _, *expected, seat_info = twin.step(move)
        assert [reward, terminated, truncated] == expected
        assert (info["move"], info["fault"]) == (move, None)
        is_over = terminated or truncated
    assert info["place"] == seat_info["place"] and info["legal_actions"] == []


@pytest.mark.filterwarnings("error")
def test_an_unreadable_reply_pays_its_reward_and_too_many_forfeit():
    env = TextEnv("simple", unreadable_reward=-0.25, retries=1)
    first, _ = env.reset(seed=0)
    prompt, reward, terminated, _, info = env.step(None)
    assert (reward, terminated, info["fault"]) == (-0.25, False, "It didn't end with an answer.")
    assert prompt.startswith(first) and info["fault"] in prompt

    env.step("Move: 1")  # a good reply starts the count again
    assert env.step("Hello!")[1:3] == (-0.25, False)
    _, reward, terminated, _, info = env.step("Hello!")
    assert (reward, terminated, info["is_success"]) == (-1.25, True, False)
    with pytest.raises(IllegalActionError, match="Call reset"):
        env.step("Move: 1")


def test_bad_input_is_refused():
    with pytest.raises(UnoError, match="unreadable_reward must be a number"):
        TextEnv(unreadable_reward=0.5)
    env = TextEnv()
    with pytest.raises(UnoError, match="Call reset"):
        env.step("Move: 1")
    env.reset(seed=0)
    with pytest.raises(UnoError, match="reply as text"):
        env.step(3)


def test_a_vector_in_shared_memory_is_refused():
    with pytest.raises(UnoError, match="shared_memory=False"):
        gymnasium.vector.AsyncVectorEnv([TextEnv])
