"""Released behaviour, against lists that only grow. `make promises` adds what is new."""

import re
from pathlib import Path

import pytest
from promises import (
    FIXTURES,
    NAMES,
    PINS,
    breaches,
    pinned_observations,
    pinned_play,
    public_names,
    read,
    stored_network_opinion,
)

from uno_env import agents
from uno_env.train import TrainConfig
from uno_env.train.sweep.grid import Job

ROOT = Path(__file__).parents[1]
STORED_RUN = TrainConfig(out=FIXTURES / "run")


def test_no_public_name_parameter_or_flag_is_lost():
    now = public_names()
    found = {name: breaches(name, items, now.get(name)) for name, items in read(NAMES).items()}
    assert len(found) > 100
    assert {name: reasons for name, reasons in found.items() if reasons} == {}


def test_every_public_name_is_promised():
    assert public_names().keys() <= read(NAMES).keys(), "Run `make promises`."


@pytest.mark.parametrize(
    ("now", "is_kept"),
    [
        ("rules seed=0 * reward=None", True),
        ("rules seed=0 extra=1 * more=2 reward=None **options", True),
        ("rules seed=0 reward=None", True),
        ("rules seed=1 * reward=None", False),
        ("rules seed=0", False),
        ("preset seed=0 * reward=None", False),
        ("rules extra=1 seed=0 * reward=None", False),
        ("rules * seed=0 reward=None", False),
        ("rules seed=0 * needed reward=None", False),
    ],
)
def test_an_addition_keeps_a_promise_and_a_change_breaks_it(now, is_kept):
    promised = ["rules", "seed=0", "*", "reward=None"]
    assert (not breaches("uno_env.Game", promised, now.split())) == is_kept


def test_encodings_baselines_and_stored_weights_do_what_they_did():
    pinned = read(PINS)
    assert stored_network_opinion() == pytest.approx(pinned.pop("stored network"), abs=1e-5)
    now = pinned_observations() | pinned_play()
    assert {key: now.get(key) for key in pinned} == pinned


def formats_in(text):
    return set(re.findall(r'format\\?"?\s*[:=]\s*\\?"(uno-env[ a-z-]+)', text))


def test_each_format_on_the_page_has_a_stored_sample():
    files = (path for path in FIXTURES.rglob("*") if path.is_file())
    sampled = set().union(*(formats_in(path.read_text("latin-1")) for path in files))
    table = (ROOT / "docs" / "formats.md").read_text().partition("## Files as")[0]
    assert set(re.findall(r"`(uno-env[ a-z-]+)`", table)) == sampled


def keys_of(value, above=""):
    if isinstance(value, list):
        return set().union(*(keys_of(each, above) for each in value))
    items = value.items() if isinstance(value, dict) else ()
    return {above}.union(*(keys_of(each, f"{above}/{key}") for key, each in items))


def summary_of_the_stored_run(folder):
    from uno_env.train.sweep.summary import summarise  # Only this needs torch.

    return summarise([Job("stored", STORED_RUN)], folder)


WRITERS = {
    "arena/suite.json": lambda _: agents.evaluate_suite("greedy", games=12, workers=1).to_dict(),
    "arena/sweep_summary.json": summary_of_the_stored_run,
}


@pytest.mark.parametrize("sample", WRITERS)
def test_a_format_that_only_others_read_keeps_its_keys(sample, tmp_path):
    assert keys_of(read(FIXTURES / sample)) <= keys_of(WRITERS[sample](tmp_path))
