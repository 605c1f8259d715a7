"""The user's network, encoding and shaping: finding them, naming them, and reporting their faults.

Each is given as an object or as a spec, such as `my_net.py:Net:hidden=64`. Nothing here imports
torch or numba until the user's code does.
"""

import functools
import inspect
import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from uno_env.agents.external.user_code import (
    MAX_SPEC_LENGTH,
    describe,
    import_source,
    option_value,
    reporting,
    split_options,
    working_folder,
)
from uno_env.errors import UnoError, short_repr, unknown

_SPEC = re.compile(r"(?P<source>.+?\.py|\w+(\.\w+)*):(?P<name>\w+(\.\w+)*)(:[A-Za-z_][\w-]*=.*)?")
_NOT_IN_A_FILE = re.compile(r"<.* object>")
_MAIN_GUARD = re.compile(rb"""^if __name__ *== *["']__main__["']""", re.MULTILINE)


class UserCodeError(UnoError):
    """The user's network, encoding or shaping raised an exception, or gave a wrong result."""


def names_code(text: object) -> bool:
    """Whether this is a spec, or what `spec_of` writes in place of one."""
    if not isinstance(text, str) or len(text) > MAX_SPEC_LENGTH:
        return False
    return bool(_SPEC.fullmatch(text) or _NOT_IN_A_FILE.fullmatch(text))


def source_of(spec: str) -> str | None:
    """The file or module that a spec imports. It is None for an object that no file holds."""
    parts = _SPEC.fullmatch(spec)
    return parts["source"] if parts else None


def spec_of(code: Any) -> str:
    """The spec that finds a class or function again, or `<NAME object>` if there is none."""
    name = getattr(code, "__qualname__", type(code).__name__)
    module = sys.modules.get(getattr(code, "__module__", None) or "")
    found: object = module
    for part in name.split("."):
        found = getattr(found, part, None)
    if module is None or found is not code:
        return f"<{name.rpartition('.')[2].strip('<>')} object>"
    file = getattr(module, "__file__", None) or ""
    is_loose_file = file.endswith(".py") and not module.__package__ and "-packages" not in file
    if is_loose_file and module.__name__ == "__main__":
        # Importing a script without a guard would run it again, so it is only found while it runs.
        is_loose_file = Path(file).is_file() and bool(_MAIN_GUARD.search(Path(file).read_bytes()))
    return relative_spec(f"{file if is_loose_file else module.__name__}:{name}")


def relative_spec(spec: str) -> str:
    """The spec with a relative path if its file is in the working folder, which may move."""
    path, home = Path(source_of(spec) or ""), working_folder()
    if home is None or not path.is_relative_to(home):
        return spec
    return with_file(spec, path.relative_to(home))


def with_file(spec: str, path: Path) -> str:
    """The spec of the same name and options in another file."""
    return path.as_posix() + spec.removeprefix(source_of(spec) or "")


def find_code(role: str, given: Any) -> Callable[..., Any]:
    """The class or function that a setting stands for, with a spec's options bound to it."""
    if not isinstance(given, str):
        return given
    if not (parts := _SPEC.fullmatch(given)):
        raise UnoError(
            f"The {role} was {short_repr(given)}, which no file holds. Define it at the top of a "
            "file, and name it like my_net.py:Name."
        )
    with reporting(f"Importing {parts['source']}"):
        found: Any = import_source(parts["source"])
    for name in parts["name"].split("."):
        if not hasattr(found, name) and parts["source"] == "__main__":
            raise UnoError(
                f"The {role} {name} was in the script or notebook that began the run. Move it to "
                f"a file, write my_net.py:{name} in the run's config.toml, and resume the run."
            )
        if not hasattr(found, name):
            remedy = f"Name the {role} that {parts['source']} defines."
            raise UnoError(unknown("name", name, dir(found), remedy))
        found = getattr(found, name)
    if not callable(found):
        raise UnoError(f"The {role} {given} must be a class or function, not {short_repr(found)}.")
    options = {key: option_value(text) for key, text in split_options(given)[1].items()}
    return functools.partial(found, **options) if options else found


def unwrapped(code: Any) -> Any:
    """The class or function itself, without the options that are bound to it."""
    while isinstance(code, functools.partial):
        code = code.func
    return code


@contextmanager
def reporting_faults(role: str, code: Any = None) -> Iterator[None]:
    """Turn whatever the user's code raises, even by `sys.exit()`, into one message."""
    try:
        yield
    except (KeyboardInterrupt, MemoryError, UserCodeError):
        raise
    except BaseException as error:
        raise UserCodeError(f"{_subject(role, code)} failed with {describe(error)}.") from error


def wrong_result(role: str, code: Any, problem: str) -> UserCodeError:
    """The error for code that ran, but gave something that can't be used."""
    return UserCodeError(f"{_subject(role, code)} {problem}")


def _subject(role: str, code: Any) -> str:
    """The start of a message: what the code is for, its name, and where it is defined."""
    if code is None:
        return f"The {role}"
    code = unwrapped(code)
    name = getattr(code, "__name__", type(code).__name__)
    function = code if inspect.isroutine(code) else getattr(code, "forward", code.__call__)
    if (body := getattr(inspect.unwrap(function), "__code__", None)) is None:
        return f"The {role} {name}"
    return f"The {role} {name} ({Path(body.co_filename).name}, line {body.co_firstlineno})"
