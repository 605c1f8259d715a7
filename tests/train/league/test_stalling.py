import numpy as np
import pytest
from tiny_run import tiny_config

from uno_env import Rules, agents
from uno_env.train import train
from uno_env.train.league.rollout import ENDED
from uno_env.train.league.stalling import with_round_limit
from uno_env.train.learner import Learner
from uno_env.train.run.report import StallWarning


def last_rewards(**changes):
    """What the learner's seats get as their games end, when it holds every seat."""
    config = tiny_config(opponents="self", mirror_share=1, rollout_size=2048, **changes)
    collector = Learner(config).collector
    _, ended = collector.collect(np.random.default_rng(0), with_advice=False)
    rollout = collector.rollout
    return ended, rollout.rewards[: rollout.size][rollout.next_rows[: rollout.size] == ENDED]


@pytest.mark.parametrize(
    "changes",
    [
        {"rules": "party"},
        {"rules": "spanish", "players": 4},
        {"players": 4, "teams": True},
        {"reward": "points", "target_score": 20},
        {"shaping": lambda steps: -steps.reward},
    ],
    ids=lambda changes: next(iter(changes)),
)
def test_a_cut_game_pays_no_more_than_the_worst_loss(changes):
    ended, played_out = last_rewards(**changes)
    assert ended.truncated.mean() < 0.2 and played_out.min() < 0
    ended, cut = last_rewards(cut_after=5, **changes)
    assert ended.truncated.all() and (ended.moves == 5).all()
    assert cut.max() <= (-1 if "reward" in changes else played_out.min())
    assert cut.mean() <= played_out[played_out < 0].mean()


def test_a_cut_game_is_as_bad_as_a_loss_under_a_larger_reward():
    ended, rewards = last_rewards(shaping=lambda steps: 100 * steps.reward, cut_after=40)
    assert 0 < ended.truncated.mean() < 1
    assert set(rewards.tolist()) == {-100, 100}


def test_the_limit_follows_the_rules_and_spares_ordinary_games():
    short, long = (
        with_round_limit(Rules.preset("spanish", players=count), None) for count in (2, 10)
    )
    assert 2 * short.max_steps < long.max_steps < Rules().max_steps
    assert agents.evaluate("random", "heuristic", short, games=2000, workers=1).truncated < 5
    assert with_round_limit(Rules(max_steps=50), None).max_steps == 50


def test_a_long_time_without_any_end_is_warned_of_too(caplog):
    warning = StallWarning()
    for steps, games in [(500_000, 0), (510_000, 90), (600_000, 0)]:
        warning.add({"steps": steps, "games": games, "truncated": 0})
    assert not caplog.text
    warning.add({"steps": 700_000, "games": 0, "truncated": 0})
    assert "none has since step 510,000" in caplog.text


def test_a_spell_of_long_games_is_warned_of_only_if_it_lasts(caplog):
    warning = StallWarning()
    for truncated in [10, 30, 35, 10, 10, 10, 10, 10, 10, 10]:
        warning.add({"steps": 1, "games": 100, "truncated": truncated})
    assert not caplog.text
    for _ in range(10):
        warning.add({"steps": 1, "games": 100, "truncated": 30})
    assert "30% were cut" in caplog.text


def test_a_run_warns_once_when_games_stop_ending(tmp_path, caplog, capsys, monkeypatch):
    monkeypatch.setattr("uno_env.train.run.report._GAMES_TO_JUDGE_BY", 40)
    train(tiny_config(tmp_path, cut_after=4, eval_games=0, steps=600, checkpoint_seconds=1000))
    assert caplog.text.count("Games aren't ending") == 1
    assert "4 moves, 100% cut" in capsys.readouterr().err
