import json

import pytest
from bots import Dice

from uno_env import Rules, UnoError, agents
from uno_env.agents.arena.log import LOG_NAME
from uno_env.cli import main


def logs_in(folder):
    return {path.parent.name: path.read_text() for path in folder.rglob(LOG_NAME)}


def test_each_row_is_the_evaluation_of_its_table(tmp_path, capsys):
    flags = "--rules Simple,party --players 2,4 --hand-size 3 --games 8 --seed 5 --records 1 --json"
    assert main(["eval", "greedy", *flags.split(), "--out", str(tmp_path)]) == 0
    tables = [
        Rules.preset(name, players=n, hand_size=3) for name in ("simple", "party") for n in (2, 4)
    ]
    expected = [agents.evaluate("greedy", rules=each, games=8, seed=5).to_dict() for each in tables]
    assert json.loads(capsys.readouterr().out) == expected
    assert json.loads((tmp_path / "results.json").read_text()) == expected
    assert len(list(tmp_path.glob("*/records/game-00000.json"))) == 4


def test_each_table_is_compared_to_its_own_precision():
    found = agents.evaluate_tables("greedy", players=[2, 5], rival="random", precision=0.1)
    assert found == [agents.compare("greedy", "random", players=n, precision=0.1) for n in (2, 5)]


def test_a_log_goes_on_after_tables_are_added(tmp_path):
    agents.evaluate("greedy", players=3, games=6, out=tmp_path)
    for sizes in ([2, 3], [4, 3, 2]):
        before = logs_in(tmp_path)
        resumed = agents.evaluate_tables("greedy", players=sizes, games=6, out=tmp_path)
        assert resumed == agents.evaluate_tables("greedy", players=sizes, games=6)
        assert before.items() < logs_in(tmp_path).items()
    assert logs_in(tmp_path).keys() == {tmp_path.name, "official-2", "official-4"}


def test_another_experiment_is_refused_before_any_new_game(tmp_path):
    agents.evaluate_tables("greedy", players=[2, 3], games=6, out=tmp_path)
    before = logs_in(tmp_path)
    with pytest.raises(UnoError, match="another experiment"):
        agents.evaluate_tables("uniform", players=[4, 3], games=6, out=tmp_path)
    with pytest.raises(UnoError, match="other files"):
        agents.evaluate_tables("greedy", players=[4, 5], games=6, out=tmp_path)
    assert logs_in(tmp_path) == before


def test_an_agent_that_may_remember_never_meets_the_same_cards_at_two_tables():
    first, second = agents.evaluate_tables(Dice(), rules="simple,official", games=2)
    assert first.seed != second.seed
    assert agents.evaluate_tables(Dice(), rules="official", games=2) == [second]
    assert agents.evaluate(Dice(), games=2, seed=second.seed) == second
