"""Random games whose views are rebuilt from their dictionaries, and compared."""

import json
from collections import Counter
from itertools import islice

import numpy as np
from positions import snapshot
from random_play import REWARDS, play_randomly, random_move, random_rules

from uno_env import Game, UnoError, View
from uno_env.encodings import LAYOUTS
from uno_env.game.view_reader import ViewReader


def assert_same(rebuilt, view):
    assert rebuilt.to_dict() == view.to_dict()
    assert snapshot(rebuilt) == snapshot(view)
    assert (rebuilt.information_state(), rebuilt.draws) == (view.information_state(), view.draws)
    # Any encoding is a function of these. After the end, the seat can't know the rest.
    unknown = {"rewards", "standings", "player"} if view.is_over else set()
    for field in set(view._states.dtype.names) - unknown - {"faces", "known"}:
        assert np.array_equal(rebuilt._states[field], view._states[field]), field
    for name in LAYOUTS if view.rules._fits_classic else {"cards"} & set(LAYOUTS):
        assert np.array_equal(rebuilt.observation(name), view.observation(name)), name
    if view.legal_actions:
        assert snapshot(rebuilt.sample(0)) == snapshot(view.sample(0))


def misbehave(game, rng):
    seat = rng.choice([seat for seat, size in enumerate(game.hand_sizes) if size])
    kind = rng.random()
    if kind < 0.5:
        game.step(
            min(set(range(len(game.rules.actions))) - set(game.legal_actions())),
            illegal_action="penalty",
        )
    elif kind < 0.97:
        game.penalize(seat)
    else:
        game.forfeit(seat)


def play_and_rebuild(rules, rng, most_moves, mischief=0.03):
    """Follow one seat at each of its decisions, and rebuild any seat's view now and then.

    Returns how many views were compared, and the kinds of the entries in the last.
    """
    game = Game(rules, rng.getrandbits(63), reward=(reward := rng.choice(REWARDS)))
    seat, mark, found = rng.randrange(rules.players), 0, Counter()
    reader, reluctance = ViewReader(rules, seat, reward), rng.choice([0.05, 0.3])
    for move in range(most_moves + 1):
        is_last = game.is_over or move == most_moves
        if is_last or game.current_player == seat:
            part, mark = game.view(seat)._dict_since(mark)
            assert_same(reader.read(part, View), game.view(seat))
            found["views"] += 1
        if is_last or rng.random() < 0.05:
            view = game.view(rng.randrange(rules.players))
            assert_same(View.from_dict(json.loads(json.dumps(view.to_dict()))), view)
            found["views"] += 1
        if is_last:
            return found + Counter(entry["kind"] for entry in game.view(seat).to_dict()["events"])
        if rng.random() < mischief:
            misbehave(game, rng)
        else:
            game.step(random_move(rng, game.legal_actions(), reluctance))


def forged(events, rng):
    """The history with one event lost or repeated, or with one value taken from another."""
    events = json.loads(json.dumps(events))
    index = rng.randrange(len(events))
    event, key = events[index], rng.choice(list(events[index]))
    other = rng.choice([each[key] for each in events if key in each])
    if rng.random() < 0.15:
        events[index : index + 1] = [event] * rng.choice([0, 2])
    elif rng.random() < 0.15:
        del event[key]
    elif isinstance(other, list) and other and event[key] and rng.random() < 0.7:
        event[key][rng.randrange(len(event[key]))] = rng.choice(other)
    else:
        event[key] = other
    return events[: index + rng.choice([1, 3, 100])]


def forge_and_rebuild(rng, games, forgeries, **options):
    """Each forgery is refused in one line, or gives a view whose samples hold the whole deck."""
    found = Counter()
    for _ in range(games):
        rules = random_rules(rng, rng.choice([2, 3, 4]), any_deck=True, **options)
        game = Game(rules, rng.getrandbits(63))
        list(islice(play_randomly(game, rng), 30))
        seat = rng.randrange(rules.players)
        events = game.view(seat).to_dict()["events"]
        for _ in range(forgeries):
            try:
                view = View.from_dict({"rules": rules, "seat": seat, "events": forged(events, rng)})
            except UnoError as error:
                found["refused"] += 1
                assert "\n" not in str(error)
                continue
            found["read"] += 1
            assert_same(View.from_dict(view.to_dict()), view)
            if view.legal_actions:
                state = (sample := view.sample(0))._states[0]
                pile = state["draw_pile"][: sample.draw_pile_size]
                placed = state["hands"].sum(0) + state["discarded"]
                assert (placed + np.bincount(pile, minlength=len(placed)) == state["deck"]).all()
                assert sample.view(seat).backs == view.backs
    return found
