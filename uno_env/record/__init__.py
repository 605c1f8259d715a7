"""Game records, which store a game and play it again."""

from uno_env.record.record import Move, Record

__all__ = ["Move", "Record"]
