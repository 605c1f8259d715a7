import pytest
from tiny_run import tiny_config

from uno_env import agents
from uno_env.train.run import evaluation


@pytest.mark.parametrize(("seconds_a_game", "is_whole"), [(0.001, True), (0.1, False), (5, False)])
def test_the_final_evaluation_keeps_to_its_time(monkeypatch, caplog, seconds_a_game, is_whole):
    class Clock:
        now = 0.0

        def monotonic(self):
            return self.now

    def timed(*arguments, **options):
        result = agents.evaluate(*arguments, **options)
        clock.now += 1 + seconds_a_game * result.games
        return result

    monkeypatch.setattr(evaluation, "time", clock := Clock())
    monkeypatch.setattr(evaluation, "evaluate", timed)
    config = tiny_config(eval_games=20_000, eval_seconds=100, eval_against="random")
    (result,) = evaluation.final_evaluation(agents.load("greedy"), config, progress=False)
    assert clock.now <= 100
    assert result.games * seconds_a_game >= 15
    assert (result.games == 20_000) == is_whole != ("fitted in eval_seconds=100" in caplog.text)
