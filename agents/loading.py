"""From a name, a path or an object to an agent."""

from pathlib import Path
from typing import Any

from uno_env.agents.base import Agent
from uno_env.agents.neural import NetworkAgent
from uno_env.agents.scripted import SCRIPTS, ScriptedAgent
from uno_env.errors import UnoError, unknown

__all__ = ["load"]

CHAMPION = Path(__file__).parent / "weights" / "champion.safetensors"


def load(agent: Any, seed: int | None = 0) -> Agent:
    """The agent that a built-in name, a run folder or a weights file stands for."""
    if isinstance(agent, Agent):
        return agent
    if agent in SCRIPTS:
        return ScriptedAgent(agent, seed)
    if agent == "champion":
        return NetworkAgent._load(CHAMPION, name=agent, seed=seed)
    if isinstance(agent, str | Path) and Path(agent).exists():
        return NetworkAgent._load(agent, seed=seed)
    raise UnoError(unknown("agent", agent, [*SCRIPTS, "champion"]))


def load_all(agents: Any, seed: int | None = 0) -> list[Agent]:
    """The agents that one, a list or a comma-separated string stands for."""
    several = agents.split(",") if isinstance(agents, str) else agents
    return [load(one, seed) for one in (several if isinstance(several, list | tuple) else [several])]
