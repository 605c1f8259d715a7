"""Smooth shapes and lettering. Pillow's shapes are jagged, so they are drawn large and shrunk."""

import functools
import math
from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

Point = tuple[float, float]
Box = tuple[float, float, float, float]  # left, top, right, bottom

_OVERSAMPLING = 3


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface inside Pillow, so that no system font is needed."""
    return ImageFont.load_default(size)


def on_circle(center: Point, radius: float, degrees: float) -> Point:
    """The point at an angle, clockwise from three o'clock."""
    angle = math.radians(degrees)
    return center[0] + radius * math.cos(angle), center[1] + radius * math.sin(angle)


class Pen:
    """A transparent sheet of `width` × `height` units, each `zoom` pixels wide in the result."""

    def __init__(self, width: float, height: float, zoom: float = 1) -> None:
        self._scale = zoom * _OVERSAMPLING
        size = round(width * zoom) * _OVERSAMPLING, round(height * zoom) * _OVERSAMPLING
        self._sheet = Image.new("RGBA", size)
        self._draw = ImageDraw.Draw(self._sheet)

    def finish(self) -> Image.Image:
        return self._sheet.reduce(_OVERSAMPLING)

    def turn_over(self) -> None:
        """Turn the sheet upside down."""
        self._sheet.paste(self._sheet.transpose(Image.Transpose.ROTATE_180))

    def plate(
        self, box: Box, radius: float, fill: str | None, edge: str | None = None, width: float = 0
    ) -> None:
        corners = [round(value) for value in self._scaled(box)]
        self._draw.rounded_rectangle(
            corners, round(radius * self._scale), fill, edge, round(width * self._scale)
        )

    def disc(self, center: Point, radius: float, fill: str) -> None:
        x, y = center
        radius -= 0.5 / self._scale  # Pillow counts both edges of the box in
        self._draw.ellipse(self._scaled((x - radius, y - radius, x + radius, y + radius)), fill)

    def line(self, points: Iterable[Point], width: float, fill: str) -> None:
        """A line with round ends and corners."""
        points = list(points)
        self._draw.line(self._flat(points), fill, round(width * self._scale))
        for point in points:
            self.disc(point, width / 2, fill)

    def polygon(self, points: list[Point], rounding: float, fill: str) -> None:
        self._draw.polygon(self._flat(points), fill)
        self.line([*points, points[0]], 2 * rounding, fill)

    def arrow(self, points: list[Point], width: float, fill: str) -> None:
        """A line that ends in a head."""
        (x0, y0), (x1, y1) = points[-2:]
        heading = math.degrees(math.atan2(y1 - y0, x1 - x0))
        self.line(points, width, fill)
        head = [on_circle(points[-1], 1.35 * width, heading + turn) for turn in (0, 110, 250)]
        self.polygon(head, width / 5, fill)

    def write(self, center: Point, text: str, size: float, fill: str) -> None:
        """Bold lettering, centred on its ink."""
        face, bold = font(round(size * self._scale)), round(size * self._scale / 28)
        left, top, right, bottom = face.getbbox(text)
        x, y = self._scaled(center)
        corner = x - (left + right) / 2, y - (top + bottom) / 2
        self._draw.text(corner, text, fill, face, stroke_width=bold)

    def _scaled(self, values: Iterable[float]) -> list[float]:
        return [value * self._scale for value in values]

    def _flat(self, points: Iterable[Point]) -> list[float]:
        return self._scaled(value for point in points for value in point)
