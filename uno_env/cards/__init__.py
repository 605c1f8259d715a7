"""Ids and names of cards, colours and actions, and forgiving readers of the names."""

from uno_env.cards.ids import *  # noqa: F403
from uno_env.cards.ids import ACTION_NAMES, CARD_NAMES, COLORS
from uno_env.cards.names import action_id, action_name
from uno_env.cards.names import canonical_name as canonical_name
from uno_env.cards.names import card_id as card_id
from uno_env.cards.names import card_ids as card_ids
from uno_env.cards.names import color_id as color_id
from uno_env.cards.names import short_list as short_list
from uno_env.cards.names import unknown_name as unknown_name

__all__ = ["ACTION_NAMES", "CARD_NAMES", "COLORS", "action_id", "action_name"]
