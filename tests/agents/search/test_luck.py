import numpy as np
import pytest

from uno_env import Game, Record, Rules, UnoError, agents
from uno_env.agents.search import luck

SHORT = Rules.preset("simple", hand_size=3)


@pytest.fixture(autouse=True)
def few_playouts(monkeypatch):
    monkeypatch.setattr(luck, "_PLAYOUTS", 32)


def play(rules, seed, names, interfere=lambda game: None):
    game, players = Game(rules, seed), [agents.load(name, seed) for name in names]
    interfere(game)
    while not game.is_over:
        game.step(players[game.current_player].act(game.view(game.current_player)))
    return Record.from_game(game, names)


def test_the_rate_is_the_true_one_whoever_the_opponent_is():
    """The reference alone would say 50%, and `uniform` is nothing like it."""
    names = ["greedy", "uniform"]
    truth = agents.evaluate(*names, SHORT, games=20_000, workers=1).win_rate
    records = [play(SHORT, seed, names) for seed in range(150)]
    value, (low, high) = agents.reduce_luck(records, "greedy")
    assert truth > 0.8 and high - low < 0.15
    assert value == pytest.approx(truth, abs=high - low)


def test_scores_average_to_the_win_rate_with_less_variance_than_results():
    names = ["greedy", "heuristic"]
    truth = agents.evaluate(*names, SHORT, games=20_000, workers=1).win_rate
    remover = luck.LuckRemover(SHORT, [None, agents.load("heuristic")], playouts=32)
    scores = [remover.score(play(SHORT, seed, names), 0, [0, 1], seed) for seed in range(300)]
    assert truth < 0.42 and np.var(scores) < 0.7 * truth * (1 - truth)
    assert np.mean(scores) == pytest.approx(truth, abs=4 * np.std(scores) / 300**0.5)


def test_a_forfeit_costs_what_the_position_was_worth():
    remover, names = luck.LuckRemover(SHORT, [None], playouts=32), ["heuristic"] * 2
    records = [play(SHORT, seed, names, lambda game: game.forfeit(0)) for seed in range(100)]
    for seat, rate in enumerate([0, 1]):
        scores = [remover.score(each, seat, [0, 0], n) for n, each in enumerate(records)]
        assert np.mean(scores) == pytest.approx(rate, abs=0.1)


def test_a_pile_that_was_turned_over_is_not_shuffled():
    rules = Rules.preset("simple", reshuffle="flip")
    hands = [["red 1", "blue 2", "green 3"], ["yellow 4", "blue 6", "green 7"]]
    game = Game.from_position(rules, hands, "red 5", draw_pile=["blue 9"], rest="discards")
    remover = luck.LuckRemover(rules, [None])
    for move in ("draw", "draw"):
        game.step(move)
    assert remover._value(game, 0, seed=0) in (0, 1)


def test_blending_is_unbiased_and_its_intervals_hold():
    """Made-up games of two a deal, whose scores are noisy and skewed but right on average."""
    rng, estimates = np.random.default_rng(0), []
    for _ in range(1500):
        wins = rng.random(30) < 0.3
        scores = 0.3 + 0.2 * (wins - 0.3) + 0.25 * (1 - rng.gamma(4, 0.25, 30)) * 2
        estimates.append(luck.blend(np.arange(30) // 2, wins, scores))
    values = np.array([each.value for each in estimates])
    assert values.mean() == pytest.approx(0.3, abs=4 * values.std() / 1500**0.5)
    assert values.var() < 0.21 / 30 / 2
    assert 0.92 < np.mean([low <= 0.3 <= high for _, (low, high) in estimates]) < 0.98
    assert luck.blend([0], [1], [0.5]).interval == (0, 1)


def test_intervals_of_a_few_good_scores_are_no_wider_than_they_need_be():
    rng, held = np.random.default_rng(0), []
    for _ in range(2000):
        scores = rng.uniform(0.3, 0.7, 20)
        low, high = luck.blend(np.arange(20) // 2, rng.random(20) < scores, scores).interval
        held.append(low <= 0.5 <= high)
    assert 0.92 < np.mean(held) < 0.975


@pytest.mark.parametrize("rate", [0.15, 0.85])
def test_intervals_hold_at_a_lopsided_rate_with_scores_as_noisy_as_a_matchs(rate):
    rng, held = np.random.default_rng(0), []
    for _ in range(3000):
        wins, scores = rng.random(20) < rate, rng.normal(rate, 0.43, 20)
        low, high = luck.blend(np.arange(20) // 2, wins, scores).interval
        held.append(low <= rate <= high)
    assert 0.94 < np.mean(held) < 0.99


def test_games_that_could_bring_a_bias_are_refused():
    record = play(SHORT, 0, ["random", "greedy"])
    position = Game.from_position("simple", [["red 1"], ["red 2"]], "red 5")
    position.step("red 1")
    for records, player, message in [
        (Record.from_game(position), 0, "starts from a position"),
        ([record, Record.from_game(Game(SHORT, 1))], 0, "Game 2 is unfinished"),
        ([record, play(SHORT, 0, ["greedy", "greedy"])], 0, "known the cards"),
        (play(SHORT, 0, ["greedy", "greedy"]), "greedy", "Several seats"),
        (record, "gredy", "Did you mean 'greedy'"),
        (record, 2, "as a seat"),
        ([], 0, "no records"),
    ]:
        with pytest.raises(UnoError, match=message):
            agents.reduce_luck(records, player)
