"""What `champion` meant in a run that an earlier release began. Imports no torch."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

from uno_env._support.files import read_json
from uno_env.errors import UnoError

_CHAMPION = re.compile(r"^champion(?=$|:)", re.IGNORECASE)
_SEARCH = re.compile(r"search(?=$|:)", re.IGNORECASE)
_GUIDE = re.compile(r"(?<=:guide=)champion(?=$|:)", re.IGNORECASE)
# By the major and minor number of each release whose champion has been replaced.
_FORMER_CHAMPIONS = {"1.2": "champion_v2", "1.3": "champion_v3"}


def former_champion(folder: Path, settings: Mapping[str, Any]) -> str | None:
    """The exact name of the champion when this run was begun, or None if that is today's."""
    if "optimizer" not in settings:  # as before release 1.2
        return "champion_v1"
    # Resuming reports a damaged run.json, and repeating a run's config doesn't need one.
    with suppress(UnoError, LookupError, TypeError):
        release = str(read_json(folder / "run.json")["versions"]["uno-env"])
        return _FORMER_CHAMPIONS.get(".".join(release.split(".")[:2]))
    return None


def naming_champion(settings: Mapping[str, Any], champion: str) -> dict[str, Any]:
    """The settings that name agents, with this exact name in place of `champion`."""
    # Today's search dates from release 1.2, and so does the oldest guide that it had by default.
    guide = "champion_v2" if champion == "champion_v1" else champion

    def exact(agent: Any) -> Any:
        if isinstance(agent, list | tuple):
            return [exact(each) for each in agent]
        if not isinstance(agent, str):
            return agent
        if _SEARCH.match(agent):
            return _GUIDE.sub(guide, agent if ":guide=" in agent else f"{agent}:guide=champion")
        return _CHAMPION.sub(champion, agent)

    named = settings.keys() & {"opponents", "eval_against", "teacher", "init"}
    return {name: exact(settings[name]) for name in named}
