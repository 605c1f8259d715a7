"""Short names move to newer players, so what is stored has exact ones. Version 1 didn't."""

import re
from collections.abc import Iterable
from typing import Any, NamedTuple

from uno_env._support.checks import plain_name
from uno_env.errors import UnoError

_GUIDE = re.compile(r"(?<=:guide=)[^:]*")


class Meanings(NamedTuple):
    """Who the short names are in one release, and who guides `search` by default.

    `default` is the opponent and the adviser where none is named.
    """

    champion: str
    heuristic: str
    guide: str
    generalist: str = "./generalist"  # Before 2.0, that could only be a user's folder.
    default: str = "champion"
    unfit: tuple[str, ...] = ()  # those who can't play the decks that these meanings are for

    def exact(self, agent: str) -> str:
        """An agent's text, as it names the same player in every release."""
        target, colon, options = agent.strip().partition(":")
        name = plain_name(target)
        if name in ("champion", "generalist", "heuristic"):
            return f"{getattr(self, name)}{colon}{options}"
        if name != "search":
            return agent
        if not _GUIDE.search(agent):
            return f"search{colon}{options}:guide={self.guide}"
        return _GUIDE.sub(lambda guide: self.exact(guide[0]), f"search:{options}")

    def check_can_play(self, player: str) -> None:
        if player in self.unfit:
            raise UnoError(
                f"{player} plays the classic deck alone. With these cards, use generalist, "
                f"heuristic ({self.heuristic}), or search with no guide named."
            )


# The search of release 1.0 had no guide, and this one is the oldest that suits today's.
RELEASE_1_0 = Meanings("champion_v1", "heuristic_v1", guide="champion_v2")
RELEASE_1_4 = Meanings("champion_v4", "heuristic_v1", guide="champion_v4")
TODAY = Meanings("champion_v4", "heuristic_v1", guide="champion_v4", generalist="generalist_v1")
_CLASSIC_ONLY = ("heuristic_v1", "champion_v1", "champion_v2", "champion_v3", "champion_v4")
_ON_OTHER_DECKS = TODAY._replace(
    heuristic="heuristic_v2", guide=TODAY.generalist, default="generalist", unfit=_CLASSIC_ONLY
)


def meanings_under(rule_sets: Iterable[Any]) -> Meanings:
    """Today's, for games of these `Rules`. A name means one player in all of them."""
    return TODAY if all(rules._fits_classic for rules in rule_sets) else _ON_OTHER_DECKS
