"""The weights file of a user's own network, which names the code that it needs but holds none.

Opening one imports nothing, not even torch, until the caller says that the code is trusted.
"""

import hashlib
import logging
import os
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from uno_env._support import checks
from uno_env._support.files import as_path, read_bytes
from uno_env._support.user_code import MAX_SOURCE_BYTES, find_code, names_code, source_of, with_file
from uno_env.agents.neural.agent import NetworkAgent
from uno_env.agents.neural.weights_file import (
    CLASSIC_ACTIONS,
    Tensors,
    check_encoding,
    fixed_actions,
)
from uno_env.encodings import LAYOUTS
from uno_env.encodings.observe import built_in_encoder
from uno_env.errors import UnoError, printable, require_extra, short_repr
from uno_env.train.kept_code import CODE, KeptCode

ARCHITECTURE = "custom"
MAX_OBSERVATION_SIZE = 2**20
PLAYERS = "players"  # in a run folder

_logger = logging.getLogger("uno_env")


class StoredCode(NamedTuple):
    """The specs of a network and its encoding, and the path and hash of each file they name."""

    network: str
    encoding: str
    files: dict[str, dict[str, str]]

    @classmethod
    def of(cls, network: str, encoding: str) -> "StoredCode":
        specs, files = [network, encoding], {}
        for index, source in enumerate(map(_file_of, specs)):
            if source and (file := as_path(source).absolute()).is_file():
                name = _path_from(Path.cwd(), file) if source.is_absolute() else source.as_posix()
                specs[index] = with_file(specs[index], Path(name))
                files[name] = {"path": str(file), "sha256": _hash(file)}
        return cls(specs[0], specs[1], files)

    @classmethod
    def read(cls, header: dict[str, Any], folder: Path) -> "StoredCode":
        """The code that a weights file in `folder` names, with each file where it is now."""
        specs, files = [], {}
        try:
            if not (names_code(header["network"]) and isinstance(header["encoding"], str)):
                raise TypeError
            settings = header["training"].get("config", {})
            for role in ("network", "encoding"):
                stored = header["files"].get(source_of(header[role]))
                spec = _located(header[role], stored, settings.get(role, ""), folder.resolve())
                specs.append(spec)
                if stored and _file_of(spec):
                    files[str(source_of(spec))] = stored
        except UnoError:
            raise
        except (TypeError, KeyError, ValueError, AttributeError):
            raise UnoError("The header doesn't say which network this is: it is damaged.") from None
        return cls(specs[0], specs[1], files)

    def header(self, folder: Path) -> dict[str, Any]:
        """What `read` takes from the header of a weights file in `folder`, but for the encoding."""
        files = {
            source: file | {"path": _path_from(folder, Path(file["path"]))}
            for source, file in self.files.items()
        }
        return {"network": self.network, "files": files}


def _hash(path: Path) -> str:
    return hashlib.sha256(read_bytes(path, MAX_SOURCE_BYTES)).hexdigest()


def _file_of(spec: str) -> Path | None:
    path = Path(source_of(spec) or "")
    return path if path.suffix == ".py" else None


def _path_from(folder: Path, file: Path) -> str:
    """A path that names neither the user nor the machine's layout, and holds if the project moves.

    If the two have no more in common than /home, say, a relative path would spell all that out.
    """
    folder, file = folder.resolve(), file.parent.resolve() / file.name
    home = Path(os.path.expanduser("~")).resolve()  # noqa: PTH111 (Path's own may raise)
    if any(folder.is_relative_to(each) for each in file.parents[:-1] if each not in home.parents):
        return Path(os.path.relpath(file, folder)).as_posix()
    return Path("~", file.relative_to(home)).as_posix() if home in file.parents else file.name


def _located(spec: str, stored: dict[str, str] | None, in_config: str, folder: Path) -> str:
    """The spec with its file's present path. `in_config` is the spec as the run's config has it.

    A file that is unchanged comes before any other. Among equals, the run's own comes first.
    """
    run = folder.parent if folder.name == PLAYERS else folder
    kept = ""
    if in_config.startswith(f"{CODE}/") and _is_source_file(run / str(_file_of(in_config))):
        kept = KeptCode.of(run).located({"network": in_config})["network"]
    source, own = _file_of(spec), _file_of(kept)
    if source is None or (kept and own is None):  # A module has no hash to go by.
        return kept or spec
    stored = stored or {"path": str(source), "sha256": ""}
    name = Path(stored["path"]).name
    as_in_training = Path(os.path.normpath(folder / as_path(stored["path"])))
    places = filter(None, (own, run / name, as_in_training, as_path(source), Path(name)))
    present = [path for path in places if path.suffix == ".py" and _is_source_file(path)]
    unchanged = [path for path in present if _hash(path) == stored["sha256"]]
    return with_file(spec, [*unchanged, *present, source][0].absolute())


def _is_source_file(path: Path) -> bool:
    try:
        return path.is_file() and 0 < path.stat().st_size <= MAX_SOURCE_BYTES
    except OSError:
        return False


def custom_agent(
    tensors: Tensors,
    header: dict[str, Any],
    path: Path,
    trust: bool = False,
    sample: bool | str = False,
    seed: int = 0,
) -> NetworkAgent:
    """The player in a weights file of a user's own network."""
    code = StoredCode.read(header, path.parent)
    specs = [spec for spec in (code.network, code.encoding) if names_code(spec)]
    sources = [source for source in dict.fromkeys(map(source_of, specs)) if source]
    if not checks.flag("trust", trust) and all(map(source_of, specs)):
        raise UnoError(
            f"This player needs its own code, and loading it would import {' and '.join(sources)}. "
            "If you trust that code, add :trust=true after the player's path."
        )
    if unnamed := [spec for spec in specs if not source_of(spec)]:
        raise UnoError(
            f"This player was trained with {short_repr(unnamed[0])}, which no file holds. Write "
            "where it is in the run's config.toml, like my_net.py:Name, and resume the run."
        )
    _check_files(sources, code)
    require_extra("train", "A network of your own", "torch", "stable_baselines3", "sb3_contrib")
    from gymnasium import spaces

    from uno_env.train.networks.frozen import RemadeNetwork
    from uno_env.train.networks.user_module import make_module, try_module

    encoding: Any = code.encoding
    if names_code(encoding):
        encoding = find_code("encoding", encoding)
        space = spaces.Box(-np.inf, np.inf, _shape(header))
    else:
        check_encoding(header, LAYOUTS)
        space = spaces.Box(built_in_encoder(encoding).low, built_in_encoder(encoding).high)
    actions = fixed_actions(header) or CLASSIC_ACTIONS
    make = partial(make_module, find_code("network", code.network), space, actions.size)
    network = RemadeNetwork(make, tensors, code.network)
    outputs = try_module(network.module, space.shape, actions.size)
    if not np.allclose(outputs, header.get("trial_outputs", outputs), rtol=1e-2, atol=1e-3):
        raise UnoError(
            f"{code.network} gives other numbers than it did with these weights. Use the code "
            "that trained them."
        )
    agent = NetworkAgent(network, encoding, header, sample, actions, name="network", seed=seed)
    agent._code = code  # type: ignore[attr-defined]
    return agent


def _check_files(sources: list[str], code: StoredCode) -> None:
    for path in (Path(source) for source in sources if source.endswith(".py")):
        if not path.is_file():
            raise UnoError(
                f"This player needs {path.name}. Put that file in the run's folder, or in the "
                "working folder."
            )
        if (stored := code.files.get(path.as_posix())) and _hash(path) != stored.get("sha256"):
            _logger.warning(
                printable(f"{path} has changed since these weights were saved, so play may differ.")
            )


def _shape(header: dict[str, Any]) -> tuple[int, ...]:
    given = header.get("observation_shape")
    axes = given if isinstance(given, list) and 1 <= len(given) <= 16 else [given]
    shape = tuple(checks.whole_number("An axis", each, 1, MAX_OBSERVATION_SIZE) for each in axes)
    checks.whole_number(
        "The observation's size", int(np.prod(shape, dtype=object)), 1, MAX_OBSERVATION_SIZE
    )
    return shape
