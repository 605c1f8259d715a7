"""What resuming a run would import or start, which takes the user's word that they trust it."""

from uno_env._support.user_code import names_code
from uno_env.agents.naming import is_command, read_spec
from uno_env.errors import UnoError, short_repr
from uno_env.train.config import TrainConfig
from uno_env.train.kept_code import CODE_SETTINGS


def code_in(config: TrainConfig) -> list[str]:
    settings = config.to_dict()
    code = [settings[role] for role in CODE_SETTINGS if names_code(settings.get(role))]
    return list(dict.fromkeys([*code, *filter(_is_code, config._named_agents())]))


def refuse_code(config: TrainConfig) -> None:
    if code := code_in(config):
        raise UnoError(
            f"Resuming this run would execute {', '.join(map(short_repr, code[:5]))}"
            f"{' and more' * (len(code) > 5)}. If you trust that code, add --trust, or in Python "
            "trust=True."
        )


def _is_code(agent: str | None) -> bool:
    if agent is None:
        return False
    spec = read_spec(agent)
    is_trusted = spec.options.get("trust", "false").lower() != "false"
    has_code = any(_is_code(spec.options.get(key)) for key in ("encoding", "guide"))
    return spec.is_code or is_command(spec.target) or is_trusted or has_code
