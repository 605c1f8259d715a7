"""A game, or one seat's view of it, as text or as a picture."""

from uno_env.render.image import FRAME_SIZE, render_image
from uno_env.render.text import render_text

__all__ = ["FRAME_SIZE", "render_image", "render_text"]
