"""Players of the game, and the arena that measures them. Nothing here needs torch."""

from typing import TYPE_CHECKING

from uno_env._support.lazy import lazy_exports

if TYPE_CHECKING:
    from uno_env.agents.arena.evaluation import Comparison, Result, compare, evaluate
    from uno_env.agents.arena.standings import Matchup, Standing, TournamentResult
    from uno_env.agents.arena.suite import SuiteResult, evaluate_suite
    from uno_env.agents.arena.tournaments import tournament
    from uno_env.agents.base import Agent, AgentError, BatchAgent
    from uno_env.agents.datasets.decisions import Decisions
    from uno_env.agents.datasets.generation import generate
    from uno_env.agents.datasets.shards import load_shards
    from uno_env.agents.envs.seats import SeatEnv
    from uno_env.agents.envs.vector_env import SeatVectorEnv
    from uno_env.agents.exact.measuring import (
        ExactValues,
        best_response,
        exact_values,
        exploitability,
    )
    from uno_env.agents.exact.solving import solve
    from uno_env.agents.exact.table import TableAgent
    from uno_env.agents.loading import load
    from uno_env.agents.neural.agent import NetworkAgent
    from uno_env.agents.search.luck import WinRate, reduce_luck
    from uno_env.agents.search.move_values import MoveValue, move_values
    from uno_env.agents.text.agent import TextAgent
    from uno_env.agents.text.env import TextEnv
    from uno_env.agents.text.reply import read_move

__all__ = [
    "Agent",
    "AgentError",
    "BatchAgent",
    "Comparison",
    "Decisions",
    "ExactValues",
    "Matchup",
    "MoveValue",
    "NetworkAgent",
    "Result",
    "SeatEnv",
    "SeatVectorEnv",
    "Standing",
    "SuiteResult",
    "TableAgent",
    "TextAgent",
    "TextEnv",
    "TournamentResult",
    "WinRate",
    "best_response",
    "compare",
    "evaluate",
    "evaluate_suite",
    "exact_values",
    "exploitability",
    "generate",
    "load",
    "load_shards",
    "move_values",
    "read_move",
    "reduce_luck",
    "solve",
    "tournament",
]

__getattr__, __dir__ = lazy_exports(
    __name__,
    {
        "Agent": "base",
        "AgentError": "base",
        "BatchAgent": "base",
        "NetworkAgent": "neural.agent",
        "SeatEnv": "envs.seats",
        "SeatVectorEnv": "envs.vector_env",
        "TextAgent": "text.agent",
        "TextEnv": "text.env",
        "read_move": "text.reply",
        "load": "loading",
        "ExactValues": "exact.measuring",
        "best_response": "exact.measuring",
        "exact_values": "exact.measuring",
        "exploitability": "exact.measuring",
        "solve": "exact.solving",
        "TableAgent": "exact.table",
        "Decisions": "datasets.decisions",
        "generate": "datasets.generation",
        "load_shards": "datasets.shards",
        "WinRate": "search.luck",
        "reduce_luck": "search.luck",
        "MoveValue": "search.move_values",
        "move_values": "search.move_values",
        "Matchup": "arena.standings",
        "Standing": "arena.standings",
        "TournamentResult": "arena.standings",
        "SuiteResult": "arena.suite",
        "evaluate_suite": "arena.suite",
        "tournament": "arena.tournaments",
        "Comparison": "arena.evaluation",
        "Result": "arena.evaluation",
        "compare": "arena.evaluation",
        "evaluate": "arena.evaluation",
    },
)
