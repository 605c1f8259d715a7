"""What a seat observes. Each layout is declared once, by named fields, and frozen by version."""

from uno_env.encodings.cards import CARDS
from uno_env.encodings.history import HISTORY, HISTORY_EVENT
from uno_env.encodings.layout import Field, Layout
from uno_env.encodings.moves import CARD_MOVE
from uno_env.encodings.observe import LAYOUTS
from uno_env.encodings.planes import PLANES
from uno_env.encodings.position import CARDS_STATE, STATE
from uno_env.encodings.standard import STANDARD
from uno_env.encodings.traits import CARD_TRAITS

__all__ = [
    "CARDS",
    "CARDS_STATE",
    "CARD_MOVE",
    "CARD_TRAITS",
    "HISTORY",
    "HISTORY_EVENT",
    "LAYOUTS",
    "PLANES",
    "STANDARD",
    "STATE",
    "Field",
    "Layout",
]
