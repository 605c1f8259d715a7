"""Cards as data, the ids of cards and actions, and forgiving readers of their names."""

from uno_env.cards.card import MAX_DECK as MAX_DECK
from uno_env.cards.card import Card as Card
from uno_env.cards.catalog import CLASSIC_CATALOG as CLASSIC_CATALOG
from uno_env.cards.catalog import Catalog as Catalog
from uno_env.cards.catalog import action_id, action_name
from uno_env.cards.ids import *  # noqa: F403
from uno_env.cards.ids import ACTION_NAMES, CARD_NAMES, COLORS
from uno_env.cards.names import canonical_name as canonical_name
from uno_env.cards.names import short_list as short_list
from uno_env.cards.names import unknown_name as unknown_name

__all__ = ["ACTION_NAMES", "CARD_NAMES", "COLORS", "action_id", "action_name"]

card_id = CLASSIC_CATALOG.card_id
