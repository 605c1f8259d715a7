import copy
import json
import pickle
import random
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples, is_one_short_line
from random_play import REWARDS, random_move, random_rules

from uno_env import Card, Game, Record, Rules, UnoError
from uno_env.game.record_format import MAX_LENGTH, MAX_RECORD_BYTES
from uno_env.rules import PRESETS

FIXTURES = Path(__file__).parents[2] / "fixtures" / "records"
# Places, scores and the hand sizes at the end. These games must replay so for ever.
OUTCOMES = {
    "official": ([1, 2], [246, 0], [0, 24]),
    "simple": ([1, 2], [59, 0], [0, 6]),
    "spanish": ([3, 2, 1], [0, 21, 47], [4, 0, 0]),
    "spanish_house": ([2, 1, 2, 2], [0, 660, 0, 0], [20, 0, 6, 4]),
    "portuguese": ([1, 3, 2, 4], [266, 0, 0, 0], [0, 7, 5, 15]),
    "party": ([1, 2, 3, 4], [85, 0, 0, 0], [0, 3, 4, 6]),
}
TEXT = (FIXTURES / "official.json").read_text()
SAMPLE = json.loads(TEXT)
MOVES, DEAL = SAMPLE["moves"], SAMPLE["shuffles"][0]


def everything(game):
    hands = [game.hand(seat) for seat in range(game.rules.players)]
    return hands, game.events, game.discards, game.scores, game.places, game.rewards, str(game)


def from_a_position():
    hands = [["red 5", "wild"], ["blue 1", "blue 2"]]
    game = Game.from_position("official", hands, "red 7", rest="discards", seed=9)
    for action in ("red 5", "draw"):
        game.step(action)
    return game


@pytest.mark.parametrize("preset", PRESETS)
def test_the_stored_game_of_each_preset_still_replays(preset):
    record = Record.load(FIXTURES / f"{preset}.json")
    game = record.replay()
    assert str(record.rules).startswith(f"{preset},")
    assert (game.places, game.scores, game.hand_sizes) == OUTCOMES[preset]


def test_a_record_is_written_as_it_was(tmp_path):
    Record.load(FIXTURES / "official.json").save(tmp_path / "game.json")
    written = json.loads((tmp_path / "game.json").read_text())
    rules = SAMPLE["rules"] | {"deck": "classic", "last_card": "any"}
    assert written == SAMPLE | {"version": 2, "rules": rules, "identities": SAMPLE["names"]}


@pytest.mark.parametrize("seed", range(30))
def test_any_game_replays_exactly_with_its_fines_and_forfeits(seed, tmp_path):
    rng = random.Random(seed)
    game = Game(
        random_rules(rng, max_steps=120, any_deck=seed % 2), seed, reward=rng.choice(REWARDS)
    )
    seen = [game.copy()]
    while not game.is_over and rng.random() > 0.004:
        luck, holders = rng.random(), [seat for seat, size in enumerate(game.hand_sizes) if size]
        if luck < 0.004:
            game.forfeit(rng.choice(holders))
        elif luck < 0.03:
            game.penalize(rng.choice(holders))
        else:
            action = random_move(rng, game.legal_actions())
            action = rng.randrange(len(game.rules.actions)) if luck < 0.1 else action
            game.step(action, illegal_action="penalty")
        seen.append(game.copy())
    Record.from_game(game).save(tmp_path / "game.json")
    record = Record.load(tmp_path / "game.json")
    assert record == Record.from_game(game) == pickle.loads(pickle.dumps(record))
    replayed = [*(before for before, _ in record.steps()), record.replay()]
    assert [each.hand_sizes for each in replayed] == [each.hand_sizes for each in seen]
    assert everything(record.replay()) == everything(game)
    assert everything(record.replay(len(seen) // 2)) == everything(seen[len(seen) // 2])


def test_a_game_from_a_position_replays():
    game = from_a_position()
    record = Record.from_dict(Record.from_game(game, ["Zoë", "Bo"]).to_dict())
    assert everything(record.replay()) == everything(game)
    assert (record.names, record.moves) == (["Zoë", "Bo"], [(0, "red 5"), (1, "draw")])


def test_invented_cards_and_a_side_are_in_the_file(tmp_path):
    storm = Card("Big ñu", wild=True, draw=1, target="others")
    invented = Game.from_position(
        Rules(new_cards=[storm]), [["Big ñu", "red 1"], ["red 2"]], "red 5"
    )
    invented.step("Big ñu blue")
    dark = Game.from_position("flip", [["pink flip", "teal 1"], ["teal 2"]], "pink 5", side="dark")
    dark.step("pink flip")
    for game in (invented, dark):
        Record.from_game(game).save(tmp_path / "game.json")
        assert everything(Record.load(tmp_path / "game.json").replay()) == everything(game)


def test_a_record_shares_nothing_with_its_game_or_its_table():
    game = from_a_position()
    record = Record.from_game(game)
    before = record.to_dict()
    game.step(game.legal_actions()[0])
    record.to_dict()["position"]["hands"].clear()
    assert record.to_dict() == before


def test_only_a_game_with_a_known_start_is_recorded():
    game = Game(seed=0)
    with pytest.raises(UnoError, match="start is unknown"):
        Record.from_game(game.view(game.current_player).sample(0))
    with pytest.raises(UnoError, match="Only a Game"):
        Record.from_game(game.view(0))
    with pytest.raises(UnoError, match="moves must be a whole number from 0 to 0"):
        Record.from_game(game).replay(1)


@pytest.mark.parametrize(
    "content",
    [
        TEXT.encode("utf-8-sig"),
        TEXT.encode("utf-16"),
        ("\ufeff" + TEXT).encode("utf-16-be"),
        TEXT.replace("\n", "\r\n").encode(),
        TEXT.upper()
        .replace("TRUE", "true")
        .replace("FALSE", "false")
        .replace("SEAT", "Seat")
        .encode(),
        TEXT.replace("_", "-").encode(),
        TEXT.replace("10000", "1e4").replace('"version": 1', '"version": "1"').encode(),
        TEXT.replace("10000", '"10_000"').replace(": red ", " :R").encode(),
    ],
    ids=range(8),
)
def test_files_as_people_save_them_read_the_same(content, tmp_path):
    path = tmp_path / "mi partida número 1.JSON"
    path.write_bytes(content)
    assert Record.load(path) == Record.from_dict(SAMPLE)


def test_a_record_keeps_identities_and_version_1_has_only_those_that_are_certain():
    record = Record.from_game(Game(), ["bot", "bot"], ["first", "second"])
    assert Record.from_dict(record.to_dict()).identities == ["first", "second"]
    assert Record.from_game(Game(), ["Ana", "Bo"]).identities == ["Ana", "Bo"]
    old = Record.from_dict(SAMPLE | {"version": 1, "names": ["heuristic", "champion"]})
    assert (old.names, old.identities) == (["heuristic_v1", "champion"], ["heuristic_v1", None])
    assert Record.from_dict(old.to_dict()) == old


def changed(**parts):
    return json.dumps({key: value for key, value in (SAMPLE | parts).items() if value is not ...})


def position(**parts):
    return Record.from_game(from_a_position()).to_dict()["position"] | parts


_cards = DEAL.split()
_four = _cards.index("+4")
_cards[14], _cards[_four] = _cards[_four], _cards[14]
FAULTS = {
    "The file is empty": "",
    "cut off": TEXT[:900],
    "isn't a file of the format 'uno-env record'": '{"name": "another program"}',
    "version 3 .* Upgrade": changed(version=3, novelty=1),
    "nested more than": "[" * 100_000,
    "over the limit of 16 MiB": " " * MAX_RECORD_BYTES + TEXT,
    "up to 250,000 moves": changed(moves=[""] * (MAX_LENGTH["move"] + 1)),
    "up to 20,000 shuffles": changed(shuffles=[""] * (MAX_LENGTH["shuffle"] + 1)),
    "Did you mean 'moves'": changed(mvoes=[]),
    "Did you mean 'stacking'": changed(rules={"stackin": "same"}),
    "Did you mean 'rank'": changed(reward="rnak"),
    "'moves' is missing": changed(moves=...),
    "either a 'dealer' or a 'position'": lambda: changed(position=position()),
    "dealer must be a whole number from 0 to 1": changed(dealer=2),
    "every card of the deck": lambda: changed(dealer=..., position=position(discards=[])),
    "one name for each of 2 seats": changed(names=["alone"]),
    "a text for each of 2 seats": changed(version=2, identities=["a", 1]),
    "In shuffle 1: Unknown card 'r77'": changed(shuffles=["r77"]),
    "In shuffle 1: Expected 1 to 250 cards": changed(shuffles=["r1 " * 251]),
    "Shuffle 1 must hold exactly the 108 cards": changed(shuffles=[DEAL.replace("r0", "r1")]),
    "must turn up a card that can open": changed(shuffles=[" ".join(_cards)]),
    "needs shuffle 1, which is missing": changed(shuffles=[]),
    "Shuffle 2 is never used": changed(shuffles=[DEAL, DEAL]),
    "In move 2: .* Did you mean 'forfeit'": changed(moves=[MOVES[0], "0: forfiet"]),
    "In move 1: Expected a seat and an action": changed(moves=[5]),
    "In move 1 .* is to act, not seat 7": changed(moves=["7: draw"]),
    "In move 1 .* seat must be": changed(moves=["99: fine"]),
    "In move 1 .* isn't legal": changed(moves=[MOVES[0][:3] + "catch"]),
    "The game is over before move 27": changed(moves=[*MOVES, "0: draw"]),
    "lead to an unfinished game": changed(moves=MOVES[:-1]),
    "not to the result": changed(result=SAMPLE["result"] | {"places": [2, 1]}),
}


@pytest.mark.parametrize("message", FAULTS)
def test_a_bad_file_is_named_with_the_cause(message, tmp_path):
    path = tmp_path / "bad.json"
    path.write_text(text() if callable(text := FAULTS[message]) else text)
    with pytest.raises(UnoError, match=rf"bad\.json: .*{message}"):
        Record.load(path)


PARTY = json.loads((FIXTURES / "party.json").read_text())
SOUND = st.deferred(
    lambda: st.sampled_from([SAMPLE, Record.from_game(from_a_position()).to_dict(), PARTY])
)
LEAVES = st.one_of(
    st.none(),
    st.booleans(),
    st.integers(-2, 12),
    st.integers(),
    st.floats(),
    st.text(max_size=12),
    st.sampled_from([*MOVES, DEAL, DEAL[3:], "1: fine", "0: forfeit", "1: wrong card", "blank"]),
)
JSON_VALUES = st.recursive(
    LEAVES,
    lambda inner: st.lists(inner) | st.dictionaries(st.text(max_size=5), inner),
    max_leaves=4,
)


@st.composite
def damaged_records(draw):
    """A sound record with one to three values replaced or removed, at any depth."""
    record = copy.deepcopy(draw(SOUND))
    for _ in range(draw(st.integers(1, 3))):
        value = record
        while value is record or (
            isinstance(value, dict | list) and value and draw(st.integers(0, 5))
        ):
            parent = value
            key = draw(
                st.sampled_from(list(value) if isinstance(value, dict) else range(len(value)))
            )
            value = parent[key]
        if draw(st.booleans()):
            parent[key] = draw(JSON_VALUES)
        else:
            del parent[key]
    return record


@examples(120)
@given(damaged_records() | JSON_VALUES)
def test_any_table_gives_a_sound_record_or_our_error(data):
    try:
        record = Record.from_dict(data)
    except UnoError as error:
        assert is_one_short_line(error)
    else:
        assert Record.from_game(record.replay(), record.names) == record
        assert Record.from_dict(json.loads(json.dumps(record.to_dict()))) == record


def test_a_name_is_the_same_however_its_accent_is_stored():
    def record(name):
        parts = {"names": [name, "Ana"], "identities": [name, None]}
        return Record.from_dict(SAMPLE | parts | {"takeovers": [{"move": 1, "name": name}]})

    assert record("Jose\u0301") == record("Jos\u00e9")
