import tomllib

import pytest
from promises import FIXTURES

from uno_env.stored import formats
from uno_env.stored.players import RELEASE_1_0, TODAY
from uno_env.stored.reader import upgraded


@pytest.mark.parametrize(
    ("run", "champion", "optimizer"),
    [("run", "champion_v1", "adam"), ("release_1_4/finished_run", "champion_v4", "soap")],
)
def test_a_runs_config_keeps_its_players_and_optimiser(run, champion, optimizer):
    stored = tomllib.loads((FIXTURES / run / "config.toml").read_text())
    stored |= {"opponents": ["Champion:sample=true", "heuristic", "self"], "teacher": "champion"}
    config = upgraded(stored, formats.CONFIG)
    assert config["opponents"] == [f"{champion}:sample=true", "heuristic_v1", "self"]
    assert (config["teacher"], config["optimizer"]) == (champion, optimizer)


def test_a_config_that_a_person_wrote_means_todays_players():
    typed = {"opponents": ["champion"], "steps": 5}
    old = typed | {"format": formats.CONFIG.name, "version": 1}
    assert upgraded(old, formats.CONFIG) == formats.CONFIG.header | typed


@pytest.mark.parametrize(
    ("typed", "exact"),
    [
        ("search", "search:guide=champion_v2"),
        ("search:guide=champion:simulations=9", "search:guide=champion_v1:simulations=9"),
        ("search:guide=champion_v3", "search:guide=champion_v3"),
        ("search:guide=none", "search:guide=none"),
        ("searcher.py", "searcher.py"),
        ("champion.py:Bot", "champion.py:Bot"),
        ("exec:uno agent champion", "exec:uno agent champion"),
    ],
)
def test_an_exact_name_is_the_same_in_every_release(typed, exact):
    assert RELEASE_1_0.exact(typed) == exact == TODAY.exact(exact)
