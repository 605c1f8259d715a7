"""Game records, which store a game and play it again."""

from uno_env.game.record_format import Move
from uno_env.record.record import Record

__all__ = ["Move", "Record"]
