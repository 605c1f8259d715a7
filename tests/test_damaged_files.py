"""Stored samples, damaged at random: a reader gives a sound result, or one line with the name."""

import re
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st
from properties import examples, is_one_short_line
from tiny_run import load_checkpoint

from uno_env import Game, Record, UnoError, agents
from uno_env.train import TrainConfig
from uno_env.train.sweep.grid import read_sweep

FIXTURES = Path(__file__).parent / "fixtures"
WORDS = [
    *(b"-1 0 1 2 7 11 1e3 1e400 0.5 1.000 nan inf NaN true False null 1979-05-27 07:32:00".split()),
    *(rb'[ ] { } [] {} [[]] , : = . # " "" """ \ \u0000 \ud800 "self" "party" F16 BF16 I8'.split()),
    *(b"9" * 5000, b"", b" ", b"\n", b"\0", b"\xff\xfe", b"\xef\xbb\xbf", "ñ\u202e".encode()),
]


def read_config(path):
    config = TrainConfig.load(path)
    assert TrainConfig.from_dict(config.to_dict()) == config


def read_record(path):
    record = Record.load(path)
    assert Record.from_game(record.replay(), record.names) == record


def read_weights(path):
    game = Game(seed=0)
    game.step(agents.load(path).act(game.view(game.current_player)))


def read_checkpoint(path):
    assert load_checkpoint(path, TrainConfig.load(FIXTURES / "run" / "config.toml")).updates > 0


def read_grid(path):
    assert read_sweep(path, path.parent)


READERS = {
    "run/config.toml": read_config,
    "arena/sweep.toml": read_grid,
    "records/party.json": read_record,
    "run/weights.safetensors": read_weights,
    "run/checkpoint.safetensors": read_checkpoint,
}


@st.composite
def damaged(draw, content):
    """The text with up to three words replaced or added, and perhaps cut off."""
    words = re.findall(rb"[\w.+-]+|.", content, re.DOTALL)
    chance = draw(st.randoms(use_true_random=True))  # Hypothesis alone would favour the first words
    for _ in range(draw(st.integers(1, 3))):
        places = [i for i, word in enumerate(words) if len(word) > 1 or word.isdigit()]
        place = chance.choice(places) if chance.random() < 0.8 else chance.randrange(len(words))
        new = draw(st.sampled_from(WORDS) | st.binary(max_size=3) | st.just(chance.choice(words)))
        words[place] = new if chance.random() < 0.8 else new + words[place]
    return b"".join(words[: chance.randrange(len(words))] if chance.random() < 0.1 else words)


@pytest.mark.parametrize("sample", READERS)
@examples(40)
@given(data=st.data())
def test_a_damaged_file_is_read_soundly_or_named_in_one_line(sample, data, tmp_path):
    content, path = (FIXTURES / sample).read_bytes(), tmp_path / Path(sample).name
    if path.suffix == ".safetensors":
        end = 8 + int.from_bytes(content[:8], "little")
        # Our own header is a small part of the library's, so it is also damaged alone.
        ours = re.search(rb'"uno_env":"(.*?\})"', content).span(1)
        start, stop = data.draw(st.sampled_from([ours, (8, end)]))
        header = content[8:start] + data.draw(damaged(content[start:stop])) + content[stop:end]
        path.write_bytes(len(header).to_bytes(8, "little") + header + content[end:])
    else:
        path.write_bytes(data.draw(damaged(content)))
    try:
        READERS[sample](path)
    except UnoError as error:
        assert is_one_short_line(error) and str(path) in str(error)
