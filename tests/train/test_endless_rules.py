"""Training on rule sets that are drawn as it goes."""

import numpy as np
import pytest
from torch import nn

from uno_env import Game, Rules, UnoError, agents
from uno_env.agents.envs.seated_games import OVER
from uno_env.agents.neural.home_rules import home_rules
from uno_env.encodings import CARD_MOVE, CARDS
from uno_env.random_rules import TEST_SEEDS, naming
from uno_env.train import TrainConfig, resume, train
from uno_env.train.endless_rules import FIRST_TRAINING_SEED, count_endless
from uno_env.train.league.games import TrainingGames

SMALL = {"steps": 600, "games": 8, "rollout_size": 256, "batch_size": 128, "width": 16}
SMALL |= {"cut_after": 300}  # The default is measured for each rule set, in 512 games.


def test_a_config_keeps_random_beside_presets():
    given = {"rules": "flip,Random,random:vary=cards,random:seed=7", "players": "2,4"}
    config = TrainConfig.from_dict(given | {"hand_size": "5"})
    assert TrainConfig.from_dict(config.to_dict()) == config
    assert config.to_dict()["rules"][5] == {
        "preset": "random:vary=cards",
        "players": 4,
        "hand_size": 5,
    }
    assert config.rules[7] == Rules.random(7, players=4, hand_size=5)
    assert Rules.random(2, "cards", players=4, hand_size=5) in config._eval_tables()
    plain = TrainConfig(rules="random:vary=options", eval_rules="random")
    assert (plain.encoding, plain.opponents[0]) == ("cards", "heuristic_v2")
    assert plain.eval_rules == tuple(map(Rules.random, range(3)))


def test_draws_suit_the_options_and_avoid_the_benchmark(monkeypatch):
    (source,) = TrainConfig.from_dict({"rules": "random", "players": 4, "teams": True}).rules
    seeds, options_of = [], naming.random_options
    monkeypatch.setattr(
        naming, "random_options", lambda seed, vary: seeds.append(seed) or options_of(seed, vary)
    )
    random = np.random.default_rng(0)
    drawn = {source.draw(random) for _ in range(20)}
    assert len(drawn) == 20 < len(seeds) and all(rules.teams for rules in drawn)
    assert min(seeds) >= FIRST_TRAINING_SEED > TEST_SEEDS[-1]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"teams": True}, "teams needs 4"),
        ({"encoding": "standard"}, "Use the encoding 'cards'"),
        ({"network": "net.py:Net", "encoding": "net.py:encode"}, "needs decks that are known"),
    ],
)
def test_what_cannot_follow_the_draws_is_refused(settings, message):
    with pytest.raises(UnoError, match=message):
        TrainConfig.from_dict({"rules": "random", **settings})


def test_a_game_is_played_by_the_rules_that_it_was_last_dealt():
    sources = TrainConfig.from_dict({"rules": "random,simple", "players": 3}).rules
    random, every, seen = np.random.default_rng(0), np.arange(4), set()
    games = TrainingGames(sources, 10_000, random, 4, [agents.load("greedy")], long_logs=True)
    for seed in range(5):
        games.deal(every, np.full(4, seed), np.zeros((4, 3), np.int64))
        games.renew(1, random)
        assert (games.waiting == OVER).all() and games.rules(1) == games.rules(3) == sources[1]
        seen |= {games.rules(0), games.rules(2)}
        for index in every:
            game, view = Game(games.rules(index), seed=seed), games.view(index, 0)
            players = [agents.load("greedy") for _ in range(3)]
            for seat, player in enumerate(players):
                player.reset(agents.base.agent_seed(player, seed, seat))
            while not game.is_over:
                game.step(players[game.current_player].act(game.view(game.current_player)))
            assert (view.hand, view.events) == (game.view(0).hand, game.view(0).events)
    assert len(seen) == 6


def test_a_run_resumes_and_is_evaluated_on_samples(tmp_path):
    settings = {"rules": "random", "eval_games": 20, "eval_against": "random", "out": tmp_path}
    run = train(TrainConfig.from_dict(SMALL | settings), progress=False)
    assert [result.rules for result in run.results] == list(map(Rules.random, range(3)))
    assert home_rules(agents.load(tmp_path).metadata) is None
    config = tmp_path / "config.toml"
    config.write_text(config.read_text().replace("steps = 600", "steps = 1500"))
    assert resume(tmp_path, progress=False).steps >= 1500 > run.steps


class MoveScorer(nn.Module):
    """A user's network for any deck, which starts without a liking for any move."""

    def __init__(self, observation_shape, num_actions):
        super().__init__()
        self.score, self.value = nn.Linear(CARD_MOVE.size, 1), nn.Linear(*observation_shape, 1)
        nn.init.zeros_(self.score.weight)

    def forward(self, observations):
        moves = observations[:, CARDS.slices["moves"]].unflatten(1, (-1, CARD_MOVE.size))
        rows = (observations[:, CARDS.slices["links"]] * 256 - 1).clamp(min=0).long() // 5
        return self.score(moves)[..., 0].gather(1, rows), self.value(observations)


def test_a_users_network_plays_any_deck_and_has_the_prior_in_each(tmp_path):
    settings = {"rules": "random,simple", "eval_games": 0, "learning_rate": 1e-9, "out": tmp_path}
    train(TrainConfig(**SMALL, **settings, network=MoveScorer, optimizer="adam"), progress=False)
    player, draws = agents.load(f"{tmp_path}:trust=true"), set()
    for name in ("official", "flip", "no_mercy", "all_wild"):
        rules = Rules.preset(name, voluntary_draw=True)
        views = ((game := Game(rules, seed=seed)).view(game.current_player) for seed in range(50))
        draws.add(draw := rules.actions.index("draw"))
        view = next(each for each in views if draw in each.legal_actions[1:])
        odds = player.probabilities(view)
        assert odds["draw"] / max(odds.values()) == pytest.approx(np.exp(-4), rel=1e-3)
        assert player.act(view) in set(view.legal_actions) - {draw}
    assert len(draws) > 2


def test_such_a_network_is_tuned_on_one_deck_and_still_plays_any(tmp_path):
    settings = SMALL | {"eval_games": 0, "optimizer": "adam", "snapshot_every": 1, "steps": 300}
    first, tuned = tmp_path / "first", tmp_path / "tuned"
    train(TrainConfig(**settings, rules="random", network=MoveScorer, out=first), progress=False)
    config = TrainConfig(**settings, rules="no_mercy", init=f"{first}:trust=true", out=tuned)
    train(config, progress=False, callback=lambda *_: False)
    player = resume(tuned, progress=False, trust=True).player
    view = (game := Game("flip", seed=0)).view(game.current_player)
    assert player.act(view) in view.legal_actions


def test_the_generalists_config_covers_every_deck_in_two_hours():
    config = TrainConfig.load("generalist")
    assert config.minutes < 120 and count_endless(config.rules)
    assert {rules.deck for rules in config.eval_rules} >= {
        "classic",
        "flip",
        "no_mercy",
        "all_wild",
    }
