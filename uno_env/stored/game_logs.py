"""Older first lines of the arena's logs."""

import re
from typing import Any

from uno_env.stored.players import RELEASE_1_0, RELEASE_1_4, Meanings

# Version 1 logged every champion under the short name, with the digest of its weights.
_CHAMPIONS = {
    "ec5ec85a04f34752": "champion_v1",
    "723f51f3696b7ef1": "champion_v2",
    "3cd2d56be4c60cb2": "champion_v3",
    "81d4b4d5959881f1": "champion_v4",
}
_SEARCH = re.compile(r"(search.*?)(?: version (\d+))?(?: sha256:(\w+))*")
_SERVED_SEARCH = re.compile(r"(?<=\buno agent )search version \d+ sha256:\w+(\S*)")
_NETWORK_OBJECT = re.compile(r"object of (CustomAgent|_ModelAgent|_OnnxAgent)")
_VERSION_OPTION = re.compile(r":version=(.*?)(?=:[\w-]+=| sha256:\w+$|$)")


def setup_from_1(setup: dict[str, Any]) -> dict[str, Any]:
    """Every player shared deals then. Release 1.0 had no `details`, and didn't log who stalled."""
    setup, is_first_release = dict(setup), "details" not in setup
    players, details = setup.get("agents"), setup.pop("details", None)
    if isinstance(players, list):  # or else the log's reader refuses it
        players = [re.sub(r":trust=true(?=$|[: ])", "", str(player)) for player in players]
        details = details if isinstance(details, list) else [{}] * len(players)
        meanings = RELEASE_1_0 if is_first_release else RELEASE_1_4
        setup["agents"] = [_exact(_VERSION_OPTION.sub("", each), meanings) for each in players]
        setup["versions"] = list(map(_version, players, details))
    return setup | {"shared_deals": "all", "logs_stalls": not is_first_release}


def _version(player: str, details: object) -> object:
    if option := _VERSION_OPTION.search(player):
        return option[1]
    return details.get("version") if isinstance(details, dict) else None


def _exact(player: str, meanings: Meanings) -> str:
    text, _, digest = player.partition(" sha256:")
    target, colon, options = text.partition(":")
    if re.fullmatch(r"champion(_v\d)?", target) and digest in _CHAMPIONS:
        return f"{_CHAMPIONS[digest]}{colon}{options}"
    if re.match(r"search($|[: ])", player) and (search := _SEARCH.fullmatch(player)):
        text, version, digest = search.groups()
        if version or ":guide=" in text:  # The first search had no guide unless it was given one.
            text = meanings.exact(text)
        has_own_guide = digest and not re.search(r":guide=champion_v\d($|:)", text)
        return f"{text} version {version or 1}" + (f" sha256:{digest}" if has_own_guide else "")
    if _NETWORK_OBJECT.fullmatch(player):
        return "object of NetworkAgent"
    if player == "heuristic":
        return meanings.heuristic
    return _SERVED_SEARCH.sub(lambda served: meanings.exact(f"search{served[1]}"), player)
