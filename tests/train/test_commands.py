import shlex
import sys

import pytest
from tiny_run import TINY, tiny_config, tiny_flags

from uno_env import Rules
from uno_env.agents.naming import SHIPPED_WEIGHTS
from uno_env.agents.neural.weights_file import read_weights, save_weights
from uno_env.cli import main
from uno_env.train import TrainConfig


def test_train_ends_with_a_table_and_a_command_that_works(tmp_path, capsys):
    folder = tmp_path / "my run"
    rules = ["--rules", "party", "--players", "3", "--no-jump-in", "--hand-size", "4"]
    assert main(["train", *tiny_flags(out=folder, steps="5e2"), *rules]) == 0
    config = TrainConfig.load(folder / "config.toml")
    assert config.rules == (Rules.preset("party", players=3, jump_in=False, hand_size=4),)
    printed = capsys.readouterr()
    assert "left, win rate" in printed.err
    lines = printed.out.splitlines()
    assert [line.split()[0] for line in lines[-4:-2]] == ["random", "heuristic_v1"]

    assert main([*shlex.split(lines[-1].removeprefix("Next: uno")), "--games", "30"]) == 0
    assert str(config.rules[0]) in capsys.readouterr().out


def test_that_command_is_for_the_run_even_if_a_player_has_its_name(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["train", *tiny_flags(out="generalist", steps=200, eval_games=0)]) == 0
    assert "Next: uno eval ./generalist " in capsys.readouterr().out


def test_exploit_trains_and_measures_against_the_one_agent(tmp_path, capsys):
    flags = tiny_flags(out=tmp_path)
    for league_setting in ("--snapshot-every", "--snapshots"):
        del flags[flags.index(league_setting) : flags.index(league_setting) + 2]
    assert main(["exploit", "greedy", *flags]) == 0
    config = TrainConfig.load(tmp_path / "config.toml")
    assert config.opponents == config.eval_against == ("greedy",)
    assert config.steps == TINY["steps"]
    assert "best response to greedy" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("agent", "flags", "expected"),
    [
        ("mine.safetensors", "", Rules.preset("simple", players=3, hand_size=4)),
        ("mine.safetensors", "--players 4", Rules.preset("simple", players=4, hand_size=4)),
        ("mine.safetensors", "--rules party", Rules.preset("party")),
        ("search:guide=mine.safetensors", "", Rules.preset("simple", players=3, hand_size=4)),
        ("champion", "", Rules()),
        ("search", "", Rules()),
        ("greedy", "", Rules()),
    ],
)
def test_exploit_attacks_a_player_under_its_own_rules(
    agent, flags, expected, tmp_path, monkeypatch
):
    class Asked(Exception):
        pass

    def train(config):
        raise Asked(config.rules)

    monkeypatch.chdir(tmp_path)
    tensors, header = read_weights(SHIPPED_WEIGHTS["champion"])
    training = {"config": tiny_config(rules="simple", players="3,5", hand_size=4).to_dict()}
    save_weights("mine.safetensors", tensors, header["encoding"], training)
    monkeypatch.setattr("uno_env.train.train", train)
    with pytest.raises(Asked) as asked:
        main(["exploit", agent, *flags.split()])
    assert asked.value.args == ((expected,),)


def test_exploit_asks_for_the_rules_of_a_model_that_names_none(tmp_path, capsys):
    tensors, header = read_weights(SHIPPED_WEIGHTS["champion"])
    save_weights(tmp_path / "mute.safetensors", tensors, header["encoding"], {})
    assert main(["exploit", str(tmp_path / "mute.safetensors")]) == 2
    assert "Name them with --rules" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--players 11", "from 2 to 10"),
        ("--rules spansh", "Did you mean 'spanish'"),
        ("--steps many", "whole number"),
        ("missing.toml", "missing.toml: No such file"),
        ("--resume nowhere", "isn't a run folder"),
        ("--resume nowhere --seed 1", "takes no other settings"),
    ],
)
def test_a_mistake_is_one_line(arguments, message, capsys):
    assert main(["train", *arguments.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_a_missing_extra_says_what_to_install(monkeypatch, capsys):
    monkeypatch.delitem(vars(sys.modules["uno_env.train"]), "train", raising=False)
    monkeypatch.setitem(sys.modules, "torch", None)
    assert main(["train"]) == 2
    assert 'pip install ".[train]"' in capsys.readouterr().err
