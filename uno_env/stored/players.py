"""Short names move to newer players, so what is stored has exact ones. Version 1 didn't."""

import re
from typing import NamedTuple

from uno_env._support.checks import plain_name

_GUIDE = re.compile(r"(?<=:guide=)[^:]*")


class Meanings(NamedTuple):
    """Who `champion` and `heuristic` are in one release, and who guides `search` by default."""

    champion: str
    heuristic: str
    guide: str

    def exact(self, agent: str) -> str:
        """An agent's text, as it names the same player in every release."""
        target, colon, options = agent.strip().partition(":")
        name = plain_name(target)
        if name in ("champion", "heuristic"):
            return f"{getattr(self, name)}{colon}{options}"
        if name != "search":
            return agent
        if not _GUIDE.search(agent):
            return f"search{colon}{options}:guide={self.guide}"
        return _GUIDE.sub(lambda guide: self.exact(guide[0]), f"search:{options}")


# The search of release 1.0 had no guide, and this one is the oldest that suits today's.
RELEASE_1_0 = Meanings("champion_v1", "heuristic_v1", guide="champion_v2")
RELEASE_1_4 = Meanings("champion_v4", "heuristic_v1", guide="champion_v4")
TODAY = Meanings("champion_v4", "heuristic_v1", guide="champion_v4")
