"""The tables of docs/observations.md are generated. A failure prints the current one, to paste."""

from itertools import pairwise
from pathlib import Path

import pytest

from uno_env.cards import ACTION_NAMES
from uno_env.encodings import CARD_MOVE, CARD_TRAITS, HISTORY_EVENT, LAYOUTS, STATE
from uno_env.events import EVENT_KINDS

PAGE = Path(__file__).parents[1] / "docs" / "observations.md"


def quoted(names):
    return ", ".join(f"`{name}`" for name in names)


def actions_table():
    starts = [0, 15, 30, 45, 60, 65, 69, 73, len(ACTION_NAMES)]
    rows = (f"| {a} to {b - 1} | {quoted(ACTION_NAMES[a:b])} |" for a, b in pairwise(starts))
    return "\n".join(["| ids | names |", "|---|---|", *rows])


GENERATED = {
    "actions": actions_table(),
    "kinds": quoted(EVENT_KINDS),
    **{layout.name: layout.table() for layout in (*LAYOUTS.values(), HISTORY_EVENT, STATE)},
    **{layout.name: layout.table() for layout in (CARD_MOVE, CARD_TRAITS)},
    **{
        f"{name} shape": f"(#{name}) | {'×'.join(map(str, layout.shape))} |"
        for name, layout in LAYOUTS.items()
    },
}


@pytest.mark.parametrize("name", GENERATED)
def test_the_page_is_current(name):
    if GENERATED[name] not in PAGE.read_text(encoding="utf-8"):
        pytest.fail(f"{PAGE.name} should hold:\n\n{GENERATED[name]}", pytrace=False)
