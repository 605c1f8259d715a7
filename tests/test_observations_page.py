"""The tables of docs/observations.md are generated. A failure prints the current one, to paste."""

from itertools import pairwise
from pathlib import Path

import pytest

from uno_env.cards import ACTION_NAMES
from uno_env.encodings import CARDS, HISTORY, HISTORY_EVENT, LAYOUTS, PLANES, STANDARD
from uno_env.encodings.rules_field import RULES_FIELD

PAGE = Path(__file__).parents[1] / "docs" / "observations.md"


def actions_table():
    def row(start, stop):
        names = [f"`{name}`" for name in ACTION_NAMES[start:stop]]
        if start == 0:
            text = ", ".join([f"{names[0]} to {names[9]}", *names[10:]])
        elif start == 15:
            text = f"the same for {', '.join(name.split()[0][1:] for name in names[::15])}"
        else:
            text = ", ".join(names) if start == 60 else f"{names[0]} to {names[-1]}"
        return f"| {start} to {stop - 1} | {text} |"

    starts = [0, 15, 60, 65, 69, 73, len(ACTION_NAMES)]
    return "\n".join(["| ids | names |", "|---|---|", *(row(*span) for span in pairwise(starts))])


def fields_table(layout):
    rows = ["| field | shape | meaning |", "|---|---|---|"]
    for field in layout.fields:
        is_repeated = field is RULES_FIELD and layout is not STANDARD
        meaning = "As in `standard`" if is_repeated else field.meaning
        rows.append(f"| `{field.name}` | {'×'.join(map(str, field.shape)) or 1} | {meaning} |")
    return "\n".join(rows)


GENERATED = {
    "actions": actions_table(),
    **{each.name: fields_table(each) for each in (STANDARD, CARDS, PLANES, HISTORY, HISTORY_EVENT)},
    **{
        f"{name} shape": f"(#{name}) | {'×'.join(map(str, layout.shape))} |"
        for name, layout in LAYOUTS.items()
    },
}


@pytest.mark.parametrize("name", GENERATED)
def test_the_page_is_current(name):
    if GENERATED[name] not in PAGE.read_text(encoding="utf-8"):
        pytest.fail(f"{PAGE.name} should hold:\n\n{GENERATED[name]}", pytrace=False)
