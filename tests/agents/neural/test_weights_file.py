import pickle
from pathlib import Path

import numpy as np
import pytest
import safetensors.numpy
from bots import save_random_network

from uno_env import UnoError, agents
from uno_env.agents.neural.weights_file import (
    MAX_WEIGHTS_BYTES,
    read_tensors,
    read_weights,
    write_tensors,
)
from uno_env.stored import formats

STORED = Path(__file__).parents[2] / "fixtures" / "run" / "weights.safetensors"


def refusal(path):
    with pytest.raises(UnoError) as caught:
        agents.load(path)
    assert str(path) in str(caught.value)
    return str(caught.value)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (STORED.read_bytes()[:-1], "cut off"),
        (STORED.read_bytes()[:50], "cut off"),
        (pickle.dumps({"weights": [1.0]}), "isn't a safetensors file"),
        (safetensors.numpy.save({"other": np.zeros(3)}), "isn't a file of the format"),
    ],
    ids=["empty", "cut", "cut in the header", "pickle", "foreign"],
)
def test_a_file_that_is_not_ours_is_named(tmp_path, content, message):
    (path := tmp_path / "net.safetensors").write_bytes(content)
    assert message in refusal(path)


@pytest.mark.parametrize(
    ("header", "tensors", "message"),
    [
        ({"version": formats.WEIGHTS.version + 1}, {}, "Upgrade"),
        ({"architecture": "transformer"}, {}, "no architecture 'transformer'. Upgrade"),
        ({"architecture": []}, {}, "no architecture"),
        ({"actions": 83}, {}, "among 83 actions, and this release has 82"),
        ({"actions": 81}, {}, "among 81 actions, and this release has 82"),
        ({"actions": "all"}, {}, "actions must be"),
        ({"encoding": "planes"}, {}, "encoding 'planes'"),
        ({"encoding_version": 2}, {}, "version 2 of the encoding"),
        ({"width": 10**9}, {}, "width must be"),
        ({"depth": 3}, {}, "doesn't fit"),
        ({}, {"value_out.bias": np.zeros(2)}, "doesn't fit"),
        ({}, {"value_out.bias": np.full(1, np.inf)}, "aren't finite"),
    ],
)
def test_weights_that_do_not_fit_are_named(tmp_path, header, tensors, message):
    stored_tensors, stored_header = read_weights(STORED)
    write_tensors(
        path := tmp_path / "net.safetensors", stored_tensors | tensors, stored_header | header
    )
    assert message in refusal(path)


def test_a_new_file_names_its_architecture_and_action_count(tmp_path):
    path = save_random_network(tmp_path / "net")
    header = read_tensors(path, formats.WEIGHTS, MAX_WEIGHTS_BYTES)[1]
    assert (header["architecture"], header["actions"]) == ("color_sharing", 82)


def test_a_file_past_the_limit_is_not_read(tmp_path):
    with (path := tmp_path / "net.safetensors").open("wb") as file:
        file.truncate(MAX_WEIGHTS_BYTES + 1)
    assert "limit of 256 MiB" in refusal(path)
