import contextlib
import tomllib

import pytest
import tomli_w
from hypothesis import given
from hypothesis import strategies as st
from properties import examples

from uno_env import Rules, UnoError
from uno_env._support.settings import settings_of
from uno_env.train import TrainConfig

CLEAN = 'rules = "party"\nplayers = 4\nsteps = 1000000\nlearning_rate = 0.001\njump_in = false\n'
EXPECTED = TrainConfig(
    rules=Rules.preset("party", players=4, jump_in=False), steps=10**6, learning_rate=1e-3
)


@pytest.mark.parametrize(
    "content",
    [
        CLEAN.encode(),
        CLEAN.encode("utf-8-sig"),
        CLEAN.encode("utf-16"),
        ("\ufeff" + CLEAN).encode("utf-16-le"),
        ("\ufeff" + CLEAN).encode("utf-16-be"),
        ("# año\n" + CLEAN).encode("cp1252"),
        CLEAN.replace("\n", "\r\n").encode(),
        CLEAN.replace("party", "Party").replace("steps", "STEPS").replace("_", "-").encode(),
        CLEAN.replace("1000000", "1e6").encode(),
        CLEAN.replace("1000000", "1_000_000").encode(),
        CLEAN.replace("1000000", '"1,000,000"').replace("false", '"No"').encode(),
    ],
)
def test_a_config_reads_the_same_however_it_was_saved(tmp_path, content):
    path = tmp_path / "mi configuración.toml"
    path.write_bytes(content)
    assert TrainConfig.load(path) == EXPECTED


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("steps = ", "isn't valid TOML"),
        ("stepz = 5", "Did you mean 'steps'"),
        ('rules = "oficial"', "Did you mean 'official'"),
        ('stacking = "mixd"', "Did you mean 'mixed'"),
        ("rules = [{ team = true }]", "Did you mean 'teams'"),
        ("steps = 1.5", "whole number"),
        ('steps = "20.000"', "whole number"),
        ("steps = true", "whole number"),
        ("learning_rate = nan", "must be a number"),
        ("steps = 5\nSteps = 6", "given twice"),
        ("version = 3\nnovelty = 1", "Upgrade uno-env"),
        ('format = "uno-env sweep"\n[grid]', "for uno sweep"),
        ("opponents = []", "from 1 to 1,000"),
        ("opponents = [3]", "must list agents"),
        ("players = [2, 11]", "from 2 to 10"),
        ("players = 10\ngames = 2048", "Raise it to 40,960"),
        ("games = 65537", "from 1 to 65,536"),
        ("rollout_size = 1048577", "to 1,048,576"),
        pytest.param("steps = " + "[" * 5000 + "]" * 5000, "nested", id="deep"),
        pytest.param("a" + ".a" * 100_000 + " = 1", "nested", id="dotted"),
        pytest.param("#" * (2**20 + 1), "limit of 1 MiB", id="large"),
    ],
)
def test_a_bad_config_is_refused_by_file_and_cause(tmp_path, text, message):
    path = tmp_path / "bad.toml"
    path.write_text(text)
    with pytest.raises(UnoError, match=message) as refusal:
        TrainConfig.load(path)
    assert str(refusal.value).startswith(str(path))


def test_a_player_of_ours_has_one_spelling():
    config = TrainConfig(opponents="Styled:style=3,SELF,Mine.py", teacher="GREEDY")
    assert (*config.opponents, config.teacher) == ("styled:style=3", "self", "Mine.py", "greedy")


def test_each_rule_set_is_played_at_each_size_unless_it_has_its_own():
    config = TrainConfig.from_dict(
        {"rules": ["simple", {"teams": True, "players": 6}], "players": "2, 3", "hand-size": 5}
    )
    assert config.rules == (
        Rules.preset("simple", players=2, hand_size=5),
        Rules.preset("simple", players=3, hand_size=5),
        Rules(teams=True, players=6, hand_size=5),
    )


def test_overrides_replace_the_files_limit_and_rule_options(tmp_path):
    path = tmp_path / "config.toml"
    path.write_text('rules = [{ preset = "party", players = 3 }]\nsteps = 5\nseed = 7')
    config = TrainConfig.load(path, minutes=2, players=4, out=tmp_path)
    assert (config.steps, config.minutes, config.seed) == (None, 2, 7)
    assert config.rules == (Rules.preset("party", players=4),)


@pytest.mark.parametrize("name", ["champion_v1", "quickstart"])
def test_shipped_configs_survive_being_stored(name):
    config = TrainConfig.load(name)
    assert TrainConfig.from_dict(tomllib.loads(tomli_w.dumps(config.to_dict()))) == config


KEYS = st.sampled_from([*settings_of(TrainConfig), *settings_of(Rules), "preset", "version"])
WORDS = st.sampled_from(["party", "2,3", "1e3", "self", "off", "yes", "auto"])
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | WORDS,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
    max_leaves=5,
)


@examples(100)
@given(st.dictionaries(KEYS | st.text(max_size=5), VALUES, max_size=3))
def test_any_table_gives_a_config_or_our_own_error(values):
    with contextlib.suppress(UnoError):
        config = TrainConfig.from_dict(values)
        assert TrainConfig.from_dict(config.to_dict()) == config


@pytest.mark.parametrize(
    ("given", "sizes", "hand_size"),
    [
        ({"players": "3,4", "hand_size": 5, "eval_rules": "party"}, [3, 4], 5),
        ({"rules": [{"players": 4}], "eval_rules": "party"}, [4], 7),
        ({"players": 4, "eval_rules": [{"preset": "party", "players": 2}]}, [2], 7),
    ],
)
def test_eval_rules_take_the_runs_sizes_and_options_unless_they_set_them(given, sizes, hand_size):
    config = TrainConfig.from_dict(given)
    wanted = tuple(Rules.preset("party", players=size, hand_size=hand_size) for size in sizes)
    assert config.eval_rules == wanted
    assert TrainConfig.from_dict(config.to_dict()) == config


def test_a_sweep_is_no_config():
    with pytest.raises(UnoError, match="for uno sweep"):
        TrainConfig.load("baselines")


def test_short_games_are_played_twice_as_many_at_once_and_a_copy_takes_any_table():
    others = ({"players": 5}, {"scoring": "collect"}, {"init": "champion"}, {"batch_size": 64})
    assert {TrainConfig.from_dict(each).games for each in others} == {512}
    assert TrainConfig.from_dict(TrainConfig().to_dict() | {"rules": {"players": 10}}).games == 1024
