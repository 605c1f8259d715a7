"""A game or a view comes back from a pickle as it was, though the pickle holds no raw state."""

import copy
import json
import pickle
import pickletools
import random

import pytest
from positions import snapshot
from random_play import random_move, random_rules
from rebuilding import misbehave

from uno_env import BatchEnv, Game, Record, Rules, View
from uno_env.encodings import LAYOUTS
from uno_env.encodings.position import encode_positions
from uno_env.game import record_format
from uno_env.game.game import RawView


def pickled(thing):
    return pickle.loads(pickle.dumps(thing))


def play(game, seed, moves):
    rng = random.Random(seed)
    for _ in range(moves):
        if game.is_over:
            break
        if rng.random() < 0.02:
            misbehave(game, rng)
        else:
            game.step(random_move(rng, game.legal_actions(), 0.2))
    return game


def looks(view):
    arrays = [view.observation(name).tobytes() for name in LAYOUTS]
    sample = snapshot(view.sample(0)) if view.legal_actions else None
    return snapshot(view), view._entries().tolist(), arrays, sample


def whole(game):
    views = [looks(game.view(seat)) for seat in range(game.rules.players)]
    return snapshot(game), game.last_events, encode_positions(game._states).tobytes(), views


def dealt(rules, seed):
    return play(Game(rules, seed, reward="points"), seed, 40)


def sampled(rules, seed):
    game = dealt(rules, seed)
    return game if game.is_over else play(game.view(game.current_player).sample(seed), seed, 30)


def replayed(rules, seed):
    record = Record.from_game(play(Game(rules, seed), seed + 1, 150))
    return record.replay(0)


def from_a_batch(rules, seed):
    batch = BatchEnv(rules, 1, seed)
    step = batch.reset()
    for _ in range(50):
        step = batch.step(step.action_mask.argmax(axis=1))
    return batch.game(0)


STARTS = [dealt, sampled, replayed, from_a_batch]


@pytest.mark.parametrize("start", STARTS)
def test_a_game_plays_on_alike_and_its_views_look_alike(start):
    for seed in range(6):
        game = start(random_rules(random.Random(seed)), seed)
        for view in (game.view(0), game.view(game.current_player)):
            assert looks(pickled(view)) == looks(pickled(RawView(view))) == looks(view)
        other = pickled(game)
        assert whole(other) == whole(game)
        assert whole(play(other, seed + 1, 150)) == whole(play(game, seed + 1, 150))


@pytest.mark.parametrize("start", STARTS)
def test_a_pickle_holds_only_what_json_could_and_names_only_its_class(start):
    game = start(Rules.preset("party", players=3), 0)
    for thing in (game, game.view(0), game.view(1), game.rules):
        json.dumps(thing.__getstate__())
        steps = [step.name for step, _, _ in pickletools.genops(pickle.dumps(thing))]
        assert steps.count("STACK_GLOBAL") == 1


def test_a_pickle_holds_a_record_or_a_views_json():
    game = dealt(Rules(), 0)
    assert Record.from_dict(game.__getstate__()["record"]) == Record.from_game(game)
    assert View.from_dict(game.view(0).__getstate__()["view"]).hand == game.hand(0)


def test_a_game_past_the_limits_of_a_record_is_pickled(monkeypatch):
    monkeypatch.setattr(record_format, "MAX_LENGTH", {"move": 1, "shuffle": 0})
    game = dealt(Rules(), 0)
    assert whole(pickled(game)) == whole(game)


class Annotated(Game):
    pass


@pytest.mark.parametrize("duplicate", [pickled, copy.deepcopy])
def test_a_subclass_keeps_its_attributes(duplicate):
    game = Annotated(seed=0)
    game.notes = ["a note", game]
    other = duplicate(game)
    assert type(other) is Annotated and other.notes == ["a note", other]


def test_copies_share_their_past_and_see_nothing_of_each_others_future():
    rules = Rules(scoring="collect")
    record = Record.from_game(play(Game(rules, 1), 2, 400))
    games = [game for game, _ in record.steps()]
    views = [game.view(0) for game in games]
    assert len(games) > 200 and len({id(view._log) for view in views}) < 20
    for moves in (150, 3, 149, 4):
        expected = record.replay(moves)
        assert whole(games[moves]) == whole(expected)
        assert whole(play(games[moves], 5, 20)) == whole(play(expected, 5, 20))
    assert looks(games[151].view(0)) == looks(views[151]) == looks(record.replay(151).view(0))
