"""The shapes on the cards, as lines within a square from -1 to 1. Pictures and pages share them."""

import math
from collections.abc import Iterable
from typing import NamedTuple

Point = tuple[float, float]

_MIDDLE = (0.0, 0.0)


class Stroke(NamedTuple):
    """A line with round ends and corners. One that is filled is also closed."""

    points: tuple[Point, ...]
    width: float
    is_filled: bool = False


def on_circle(center: Point, radius: float, degrees: float) -> Point:
    """The point at an angle, clockwise from three o'clock."""
    angle = math.radians(degrees)
    return center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)


def _line(width: float, *points: Point) -> Stroke:
    return Stroke(points, width)


def _solid(points: Iterable[Point], width: float = 0.26) -> Stroke:
    return Stroke(tuple(points), width, is_filled=True)


def _dot(center: Point, radius: float) -> Stroke:
    return _line(2 * radius, center, center)


def _arc(radius: float, first: int = 0, last: int = 360, center: Point = _MIDDLE) -> list[Point]:
    return [on_circle(center, radius, angle) for angle in range(first, last + 1, 10)]


def _box(left: float, top: float, right: float, bottom: float) -> list[Point]:
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def _corners(count: int, first: int, *reaches: float, drop: float = 0) -> list[Point]:
    """A polygon, or with two reaches a star."""
    return [
        on_circle((0, drop), reaches[corner % len(reaches)], first + 360 * corner / count)
        for corner in range(count)
    ]


def arrow(width: float, *points: Point) -> list[Stroke]:
    """A line that ends in a head."""
    (x0, y0), (x1, y1) = points[-2:]
    heading = math.degrees(math.atan2(y1 - y0, x1 - x0))
    head = (on_circle(points[-1], 1.35 * width, heading + turn) for turn in (0, 110, 250))
    return [_line(width, *points), _solid(head, 0.4 * width)]


def _spokes(width: float, inner: float, outer: float, angles: Iterable[int]) -> list[Stroke]:
    return [_line(width, *(on_circle(_MIDDLE, r, at) for r in (inner, outer))) for at in angles]


def _with_twin(strokes: list[Stroke]) -> list[Stroke]:
    """The strokes, and the same upside down."""
    turned = (each._replace(points=tuple((-x, -y) for x, y in each.points)) for each in strokes)
    return [*strokes, *turned]


# Each colour has a shape, under its name, so that cards can be told apart in grey.
GLYPHS: dict[str, list[Stroke]] = {
    "red": [_solid(_corners(3, -90, 1.08, drop=0.2))],
    "green": [_solid(_corners(4, 45, 0.98))],
    "blue": [_dot(_MIDDLE, 0.92)],
    "yellow": [_solid(_corners(4, 0, 0.98))],
    "pink": [
        _solid([*_arc(0.5, 140, 310, (-0.42, -0.3)), *_arc(0.5, 230, 400, (0.42, -0.3)), (0, 0.88)])
    ],
    "teal": [_solid([(0, -1.02), *_arc(0.68, -30, 210, (0, 0.18))])],
    "orange": [_solid(_corners(10, -90, 1.02, 0.6, drop=0.06))],
    "purple": [_solid(_box(-0.84, -0.34, 0.84, 0.34)), _solid(_box(-0.34, -0.84, 0.34, 0.84))],
    # What a card does
    "skip": [_line(0.25, *_arc(0.66)), *_spokes(0.25, -0.66, 0.66, [135])],
    "skip all": [*arrow(0.25, *_arc(0.64, -50, 230)), _dot(_MIDDLE, 0.2)],
    "reverse": _with_twin(arrow(0.27, (-0.66, -0.38), (0.4, -0.38))),
    "flip": [
        _line(0.15, *_box(-0.52, -0.72, 0.52, 0.72)),
        _solid([(0.52, -0.72), (0.52, 0.72), (-0.52, 0.72)], 0.1),
    ],
    "discard": [
        *arrow(0.24, (0, -0.78), (0, -0.28)),
        *(_line(0.17, (-0.62, level), (0.62, level)) for level in (0.26, 0.52, 0.78)),
    ],
    "roulette": [
        _line(0.15, *_arc(0.74)),
        *(_solid([_MIDDLE, *_arc(0.7, at, at + 40)], 0.03) for at in range(0, 360, 90)),
    ],
    "chosen": [
        _line(0.17, *_arc(0.58)),
        *_spokes(0.17, 0.42, 0.86, range(0, 360, 90)),
        _dot(_MIDDLE, 0.15),
    ],
    "others": [
        stroke
        for angle in range(45, 360, 90)
        for stroke in arrow(0.19, *(on_circle(_MIDDLE, reach, angle) for reach in (0.22, 0.66)))
    ],
    "swap": _with_twin(
        [
            _solid(_box(-0.78, -0.06, -0.3, 0.7), 0.14),
            *arrow(0.18, *_arc(0.32, 180, 270, (-0.22, -0.3)), (-0.12, -0.62)),
        ]
    ),
    "pass": [_solid(_box(-0.82, -0.5, -0.2, 0.5), 0.14), *arrow(0.24, (0.1, 0), (0.56, 0))],
    "shuffle": [
        stroke
        for y in (0.44, -0.44)
        for stroke in arrow(0.2, (-0.78, y), (-0.46, y), (0.24, -y), (0.54, -y))
    ],
    # Ornaments
    "underline": [_line(0.13, (-0.38, 0.96), (0.38, 0.96))],
    "label": [_solid(_box(-0.9, -0.26, 0.9, 0.26), 0.2)],
    **{f"quarter {at}": [_line(0.2, *_arc(0.9, 190 + 90 * at, 260 + 90 * at))] for at in range(4)},
}
