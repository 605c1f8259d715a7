"""Putting a page together, with its style and scripts inside it so that it needs no network."""

import base64
import hashlib
import json
from collections.abc import Sequence
from importlib import resources
from string import Template

from uno_env.cards import MAX_PLAYERS
from uno_env.render.card_art import INK, PAINT, PAPER
from uno_env.render.scene import seats_by_side


def build_page(package: str, name: str, data: object, scripts: Sequence[str] = ()) -> str:
    """The shared table around `name`.html, `name`.css and `name`.js of a package.

    The HTML file holds the parts `header`, `panel`, `footer` and `dialogs`, each after a comment
    that names it. The script runs after the package's other `scripts`, and finds `data` in `DATA`.
    """
    parts = _read(package, f"{name}.html").split("<!-- ")[1:]
    palette = {**PAINT, "paper": PAPER, "ink": INK}
    sides = {players: seats_by_side(players) for players in range(2, MAX_PLAYERS + 1)}
    shared = [_read(__package__, file) for file in ("cards.js", "table.js")]
    own = [_read(package, file) for file in (*scripts, f"{name}.js")]
    script = "\n".join(['"use strict";', *shared, *own])
    return Template(_read(__package__, "table.html")).substitute(
        dict(part.split(" -->\n", 1) for part in parts),
        palette=" ".join(f"--{color}: {code};" for color, code in palette.items()),
        style=_read(__package__, "table.css") + _read(package, f"{name}.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        sides=json.dumps(sides),
        # With no "<" in the data, no name can close its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _read(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")
