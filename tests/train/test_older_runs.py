import json
from pathlib import Path

import pytest
import tomli_w

from uno_env import __version__
from uno_env.train import TrainConfig
from uno_env.train.older_runs import naming_champion
from uno_env.train.sweep.grid import read_sweep

NAMING = {"opponents": "Champion:sample=true, champion_v1", "teacher": "champion"}


def stored_run(folder, description):
    folder.mkdir(parents=True)
    (folder / "config.toml").write_text(tomli_w.dumps(TrainConfig(**NAMING).to_dict()))
    (folder / "run.json").write_text(description)
    return TrainConfig.load(folder / "config.toml")


def begun_by(release):
    return json.dumps({"versions": {"uno-env": release}})


@pytest.mark.parametrize(("release", "exact"), [("1.2.0", "champion_v2"), ("1.3.0", "champion_v3")])
def test_a_run_that_an_earlier_release_began_keeps_its_champion(tmp_path, release, exact):
    config = stored_run(tmp_path / "run", begun_by(release))
    assert config.opponents == (f"{exact}:sample=true", "champion_v1")
    assert (config.teacher, config.optimizer) == (exact, "soap")


@pytest.mark.parametrize(
    ("typed", "exact"),
    [
        ("search", "search:guide=champion_v2"),
        ("search:guide=champion:simulations=9", "search:guide=champion_v2:simulations=9"),
        ("search:guide=champion_v1", "search:guide=champion_v1"),
        ("search:guide=none", "search:guide=none"),
        ("searcher.py", "searcher.py"),
    ],
)
def test_search_keeps_its_guide(typed, exact):
    assert naming_champion({"teacher": typed}, "champion_v2") == {"teacher": exact}


@pytest.mark.parametrize("description", [begun_by(__version__), begun_by("1.20.0"), "[]", "{"])
def test_any_other_run_keeps_the_short_name(tmp_path, description):
    assert stored_run(tmp_path / "run", description).teacher == "champion"


def test_a_sweep_that_release_1_2_began_keeps_its_champion_in_every_run(tmp_path):
    grid = Path(tmp_path, "grid.toml")
    grid.write_text(tomli_w.dumps(NAMING | {"grid": {"seed": [0, 1]}}))
    stored_run(tmp_path / "runs" / "all" / "seed=0", begun_by("1.2.0"))
    assert [job.config.teacher for job in read_sweep(grid, tmp_path)] == ["champion_v2"] * 2
