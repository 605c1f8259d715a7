"""Putting a page together, with its style and scripts inside it so that it needs no network."""

import base64
import functools
import hashlib
import json
from collections.abc import Sequence
from importlib import resources
from string import Template

from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.table.rule_words import is_about, title_of
from uno_env.cards import MAX_PLAYERS
from uno_env.render.glyphs import GLYPHS, Stroke
from uno_env.render.looks import BACK, INK, PAINTS, PAPER, STRIP_TOP, Look, Mark, looks_of
from uno_env.render.scene import seats_by_side
from uno_env.rules import Rules


def build_page(package: str, name: str, data: object, scripts: Sequence[str] = ()) -> str:
    """The shared table around `name`.html, `name`.css and `name`.js of a package.

    The HTML file holds the parts `header`, `panel`, `footer` and `dialogs`, each after a comment
    that names it. The script runs after the package's other `scripts`, and finds `data` in `DATA`.
    """
    parts = _read(package, f"{name}.html").split("<!-- ")[1:]
    art = {
        "glyphs": {name: "".join(map(_path, strokes)) for name, strokes in GLYPHS.items()},
        "keys": {color: paint.key for color, paint in PAINTS.items()},
        "back": describe_look(BACK._replace(full=BACK.bold)),
        "stripTop": STRIP_TOP,
    }
    sides = {players: seats_by_side(players) for players in range(2, MAX_PLAYERS + 1)}
    shared = [_read(__package__, file) for file in ("cards.js", "table.js")]
    own = [_read(package, file) for file in (*scripts, f"{name}.js")]
    script = "\n".join(['"use strict";', *shared, *own])
    return Template(_read(__package__, "table.html")).substitute(
        dict(part.split(" -->\n", 1) for part in parts),
        palette=_palette(),
        style=_read(__package__, "table.css") + _read(package, f"{name}.css"),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        sides=json.dumps(sides),
        art=_embedded(art),
        data=_embedded(data),
    )


@functools.lru_cache(maxsize=32)
def describe_rules(rules: Rules) -> Json:
    """What a page needs to draw a game's cards, and to list its rules beside them."""
    catalog, sides = rules._catalog, looks_of(rules._catalog)
    in_play = [
        (side, face)
        for side, faces in enumerate(catalog.faces)
        for face, copies in zip(faces, rules._copies, strict=True)
        if copies
    ]

    def example(line: str) -> tuple[int, str] | None:
        about = (each for each in in_play if is_about(line, each[1].card.name))
        return next(((side, face.name) for side, face in about), None)

    return {
        "title": title_of(rules),
        "sentences": [(line, example(line)) for line in rules.describe().splitlines()],
        "colors": catalog.colors,
        "looks": [
            {face.name: describe_look(looks[face.name]) for at, face in in_play if at == side}
            for side, looks in enumerate(sides)
        ],
        "mercy": rules.mercy,
    }


@functools.lru_cache(maxsize=1024)
def describe_look(look: Look) -> Json:
    """A look as `cards.js` reads it. Equal looks have equal ids."""
    designs = {name: list(map(_rounded, getattr(look, name))) for name in ("full", "bold", "strip")}
    digest = hashlib.blake2b(repr(look).encode(), digest_size=6).hexdigest()
    return look._asdict() | designs | {"id": digest}


def _rounded(mark: Mark) -> list[object]:
    shape, x, y, size, ink, is_turned = mark
    return [shape, round(x, 1), round(y, 1), round(size, 1), ink, *[True] * is_turned]


def _path(stroke: Stroke) -> str:
    line = "L".join(f"{x:.3f} {y:.3f}" for x, y in stroke.points)
    ending = 'Z"' if stroke.is_filled else '" fill="none"'
    return f'<path d="M{line}{ending} stroke-width="{stroke.width:.3f}"/>'


def _palette() -> str:
    rules = [f":root {{ --paper: {PAPER}; --ink: {INK}; }}"]
    for color, paint in PAINTS.items():
        rules += [
            f":root {{ --{color}: {paint.ground}; }}",
            f'[data-paint="{color}"] {{ --ground: {paint.ground}; --mark: {paint.ink}; }}',
        ]
    return "\n".join(rules)


def _embedded(data: object) -> str:
    """With no "<" in the JSON, no name can close its element."""
    return json.dumps(data, separators=(",", ":")).replace("<", "\\u003c")


def _read(package: str, name: str) -> str:
    return resources.files(package).joinpath(name).read_text(encoding="utf-8")
