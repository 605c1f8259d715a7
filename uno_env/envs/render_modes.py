"""The `render_mode` of every environment. The drawing code is imported only when it is used."""

import sys
from typing import Any

import gymnasium
import numpy as np

from uno_env._support import checks
from uno_env.game.public_state import PublicState

RENDER_METADATA: dict[str, Any] = {"render_modes": ["ansi", "human", "rgb_array"], "render_fps": 2}


def checked_render_mode(mode: object) -> str | None:
    if mode is None:
        return None
    return checks.choice("render_mode", mode, RENDER_METADATA["render_modes"])


def render_frame(table: PublicState, mode: str | None) -> Any:
    """Text for `ansi` and pixels for `rgb_array`. `human` prints, and returns None."""
    if mode is None:
        gymnasium.logger.warn("Nothing to render: make the environment with a render_mode.")
        return None
    from uno_env.render import render_image, render_text

    if mode == "rgb_array":
        return np.array(render_image(table))
    if mode == "ansi":
        return render_text(table)
    print(render_text(table, color=sys.stdout.isatty()), end="\n\n")
    return None
