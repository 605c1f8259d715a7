import re
import shutil
import tomllib
from pathlib import Path

import numpy as np
import pytest
import tomli_w
from promises import FIXTURES

from uno_env import Game, Rules, agents
from uno_env.cards import CHALLENGE, NUM_ACTIONS
from uno_env.encodings import STANDARD
from uno_env.train import TrainConfig, resume

STAND_INS = {
    "multi_play": "champion_v1",
    "tables": "champion_v2",
    "seven_zero": "champion_v3",
    "duels": "champion_v4",
}
TABLES = [
    (Rules.preset("spanish_house"), "multi_play"),
    (Rules.preset("spanish_house", players=10), "multi_play"),
    (Rules(players=3), "tables"),
    (Rules.preset("party", players=4), "tables"),
    (Rules.preset("party"), "seven_zero"),
    (Rules(jump_in=True, stacking="mixed", uno_call="strict"), "duels"),
    (Rules.preset("simple"), "duels"),
]
RECIPE = Path(__file__).parents[2] / "benchmarks" / "champion"
LAST_TEACHER = f"{RECIPE}/specialists.py:last_teacher:stalling=champion_v1:general=champion_v2"
ALL_LEGAL = np.ones(NUM_ACTIONS, bool)


def first_observation(rules):
    return Game(rules, seed=1).view(0).observation()


def policies_of(name, observations, mask=ALL_LEGAL):
    teacher, observations = agents.load(name), np.array(observations)
    masks = np.tile(mask, (len(observations), 1))
    return teacher._policy(teacher._answer(observations, masks, None), observations, masks)


def test_the_teacher_has_the_policy_of_each_tables_specialist():
    options = ":".join(f"{kind}={name}" for kind, name in STAND_INS.items())
    observations = [first_observation(rules) for rules, _ in TABLES]

    policies = policies_of(f"{RECIPE}/specialists.py:teacher:{options}", observations)

    for observation, policy, (_, kind) in zip(observations, policies, TABLES, strict=True):
        expected, _ = agents.load(STAND_INS[kind]).predict(observation, ALL_LEGAL)
        assert policy == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("rules", "cards", "played", "specialist"),
    [
        (Rules(), 41, 0, "champion_v2"),
        (Rules(), 42, 0, "champion_v1"),
        (Rules(), 42, 0.5, "champion_v2"),
        (Rules.preset("party"), 21, 0, "champion_v2"),
        (Rules.preset("party"), 22, 0.5, "champion_v1"),
        (Rules.preset("party", players=3), 60, 0, "champion_v2"),
        (Rules.preset("spanish_house"), 60, 0, "champion_v2"),
    ],
)
def test_the_last_teacher_changes_its_network_in_a_stalled_duel(rules, cards, played, specialist):
    observation, mask = first_observation(rules), ALL_LEGAL.copy()
    fields, mask[CHALLENGE] = STANDARD.split(observation), False
    fields["hand_sizes"][[1, 10]], fields["played_color"][:, 10] = cards / 10, played

    expected, _ = agents.load(specialist).predict(observation, mask)

    assert policies_of(LAST_TEACHER, [observation], mask)[0] == pytest.approx(expected, abs=1e-4)


def test_the_last_teacher_challenges_less_in_a_plain_duel():
    observation = first_observation(Rules())

    usual, _ = agents.load("champion_v2").predict(observation, ALL_LEGAL)

    assert 0 < policies_of(LAST_TEACHER, [observation])[0, CHALLENGE] < usual[CHALLENGE] / 2


def test_the_readme_runs_every_stage_and_each_survives_being_stored():
    named = re.findall(r"uno train (\S+)", (RECIPE / "README.md").read_text("utf-8"))
    stages = [RECIPE.parents[1] / each for each in named]
    assert sorted(stages) == sorted(RECIPE.glob("*.toml"))
    for config in map(TrainConfig.load, stages):
        assert TrainConfig.from_dict(tomllib.loads(tomli_w.dumps(config.to_dict()))) == config
        file, is_code, _ = str(config.teacher).partition(":")
        assert not is_code or (RECIPE.parents[1] / file).is_file()


def test_a_run_of_release_1_4_resumes_with_its_teacher_and_the_staller(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    run = Path(shutil.copytree(FIXTURES / "release_1_4" / "unfinished_run", "run"))
    config = tomllib.loads((run / "config.toml").read_text("utf-8"))
    config["teacher"] = LAST_TEACHER.replace(
        f"{RECIPE}/specialists.py", "uno_env.train.specialists"
    )
    config["opponents"][1] = "uno_env.agents.scripted.staller:staller"
    (run / "config.toml").write_text(tomli_w.dumps(config | {"eval_games": 0}), "utf-8")

    resume(run, progress=False, trust=True)

    metrics = np.genfromtxt(run / "metrics.csv", delimiter=",", names=True)
    assert metrics["steps"][-1] >= config["steps"] and metrics["teacher_loss"][-1] > 0
