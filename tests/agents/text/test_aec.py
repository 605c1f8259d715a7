import pytest
from pettingzoo.test import api_test

import uno_env
from uno_env import Rules, UnoError, action_name, agents
from uno_env.rules import PRESETS


@pytest.mark.filterwarnings("ignore::UserWarning")  # that text is no array
def test_it_passes_pettingzoos_checks():
    api_test(agents.text_env("party", 3), num_cycles=5)


@pytest.mark.parametrize("preset", PRESETS)
def test_replies_play_the_game_that_their_moves_play_in_the_plain_env(preset):
    rules = Rules.preset(preset, players=4, target_score=20)
    env, twin = agents.text_env(rules), uno_env.env(rules, skip_forced=True)
    teacher, talker = agents.load("heuristic"), agents.TextAgent(str)
    env.reset(seed=1)
    twin.reset(seed=1)
    for agent in env.agent_iter():
        prompt, *outcome, info = env.last()
        assert agent == twin.agent_selection and outcome == list(twin.last()[1:4])
        move = None
        if not env.game.is_over:
            move = action_name(teacher.act(env.view(agent)))
            assert prompt == talker.prompt(env.view(agent)) and move in info["legal_actions"]
        env.step(move and f"Let me see.\nMove: {move}")
        twin.step(move)
    assert not twin.agents


def test_a_seat_that_waits_sees_only_its_own_cards():
    env = agents.text_env(positions=[{"hands": [["red 1", "red 2"], ["blue 9"]], "top": "red 5"}])
    env.reset(seed=0)
    waiting = env.observe("player_1")
    assert "Your hand: blue 9." in waiting and "red 1" not in waiting and "Move:" not in waiting


def test_an_unreadable_reply_is_fined_and_too_many_forfeit():
    env = agents.text_env("simple", unreadable_reward=-0.25, retries=1)
    with pytest.raises(UnoError, match="Call reset"):
        env.step("Move: 1")
    env.reset(seed=0)
    offender, first = env.agent_selection, env.last()[0]
    env.step(None)
    prompt, reward, terminated, _, info = env.last()
    assert (env.agent_selection, reward, terminated) == (offender, -0.25, False)
    assert prompt.startswith(first) and info["fault"] and info["fault"] in prompt
    env.step("Hello!")
    for agent in env.agent_iter():
        assert env.last()[1:3] == (-1.25 if agent == offender else 1, True)
        env.step(None)
