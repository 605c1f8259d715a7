"""A recorded game as one web page that needs nothing else."""

import base64
import io
import json
from importlib import resources
from string import Template
from typing import Any

from PIL import Image

from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.play.replay.moments import Moment, moments
from uno_env.cards import CARD_NAMES, COLORS, card_id
from uno_env.errors import UnoError
from uno_env.record.record import Record
from uno_env.render.card_art import BACK, card_picture
from uno_env.render.scene import labels, scene_of, seats_by_side
from uno_env.render.tokens import color_badge, direction_ring

MAX_PAGE_MOVES = 20_000
_CARD_HEIGHT = 200


def write_page(record: Record, network: NetworkAgent | None, seat: int | None) -> str:
    """The page's HTML. It opens with only the hand of `seat` shown, or all hands for None."""
    if (length := len(record.moves)) > MAX_PAGE_MOVES:
        raise UnoError(
            f"A page holds up to {MAX_PAGE_MOVES:,} moves, and this game has {length:,}. "
            "Leave out --html to see it in the terminal."
        )
    names = labels(record.names, record.rules.players)
    data = {
        "title": str(record.rules),
        "rules": record.rules.describe().splitlines(),
        "names": names,
        "sides": seats_by_side(len(names)),
        "network": network and network.name,
        "shown": "all" if seat is None else str(seat),
        "cards": [*CARD_NAMES, "hidden card"],
        "markers": {
            color or "no colour": [_address(color_badge(color)), _address(direction_ring(1, color))]
            for color in (*COLORS, None)
        },
        "frames": [_frame(moment, names, network) for moment in moments(record)],
    }
    return Template(_asset("page.html")).substitute(
        style=_asset("page.css"),
        script=_asset("page.js"),
        deck=_address(_deck()),
        # With no "<" in the data, no name can close its element.
        data=json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    )


def _frame(moment: Moment, names: list[str], network: NetworkAgent | None) -> dict[str, Any]:
    game, advice = moment.game, moment.advice(network)
    scene = scene_of(game, names)
    return {
        "hands": [list(map(card_id, player.shown)) for player in scene.players],
        "notes": [", ".join(player.notes) for player in scene.players],
        "actor": None if game.is_over else game.current_player,
        "top": card_id(game.top_card),
        "color": game.color or "no colour",
        "direction": game.direction,
        "penalty": game.penalty,
        "pile": game.draw_pile_size,
        "account": moment.account(names),
        "status": scene.status,
        "next": moment.next_move,
        "odds": advice and [(name, round(share, 3)) for name, share in advice.probabilities],
        "win": advice and round(advice.win_estimate, 3),
    }


def _deck() -> Image.Image:
    """Every card in one row, in order of id, and then the back."""
    cards = [card_picture(card, _CARD_HEIGHT) for card in (*CARD_NAMES, BACK)]
    sheet = Image.new("RGBA", (sum(card.width for card in cards), _CARD_HEIGHT))
    for index, card in enumerate(cards):
        sheet.paste(card, (index * card.width, 0))
    return sheet


def _address(picture: Image.Image) -> str:
    file = io.BytesIO()
    picture.save(file, "PNG")
    return f"data:image/png;base64,{base64.b64encode(file.getvalue()).decode()}"


def _asset(name: str) -> str:
    return resources.files(__package__).joinpath(name).read_text(encoding="utf-8")
