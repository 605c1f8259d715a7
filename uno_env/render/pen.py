"""Smooth shapes and lettering. Pillow's shapes are jagged, so they are drawn large and shrunk."""

import functools
from collections.abc import Iterable

from PIL import Image, ImageDraw, ImageFont

from uno_env._support.checks import without_accents
from uno_env.render.glyphs import GLYPHS, Point, Stroke

Box = tuple[float, float, float, float]  # left, top, right, bottom

_OVERSAMPLING = 3


@functools.cache
def font(size: int) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    """The typeface inside Pillow, so that no system font is needed."""
    return ImageFont.load_default(size)


def in_typeface(text: str) -> str:
    """The text in the letters that the typeface has."""
    return without_accents(text).encode("ascii", "replace").decode()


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
        radius = max(radius - 0.5 / self._scale, 0)  # Pillow counts both edges of the box in
        self._draw.ellipse(self._scaled((x - radius, y - radius, x + radius, y + radius)), fill)

    def stroke(self, strokes: Iterable[Stroke], fill: str) -> None:
        for points, width, is_filled in strokes:
            if is_filled:
                self._draw.polygon(self._flat(points), fill)
            line = self._flat(points + points[:1] * is_filled)
            self._draw.line(line, fill, round(width * self._scale))
            for point in points:
                self.disc(point, width / 2, fill)

    def glyph(self, name: str, center: Point, radius: float, fill: str) -> None:
        x, y = center
        for points, width, is_filled in GLYPHS[name]:
            placed = tuple((x + radius * across, y + radius * down) for across, down in points)
            self.stroke([Stroke(placed, radius * width, is_filled)], fill)

    def write(self, text: str, center: Point, size: float, fill: str) -> None:
        """Bold lettering, centred on its ink."""
        face, bold = font(round(size * self._scale) or 1), round(size * self._scale / 28)
        left, top, right, bottom = face.getbbox(text := in_typeface(text))
        x, y = self._scaled(center)
        corner = x - (left + right) / 2, y - (top + bottom) / 2
        self._draw.text(corner, text, fill, face, stroke_width=bold)

    def _scaled(self, values: Iterable[float]) -> list[float]:
        return [value * self._scale for value in values]

    def _flat(self, points: Iterable[Point]) -> list[float]:
        return self._scaled(value for point in points for value in point)
