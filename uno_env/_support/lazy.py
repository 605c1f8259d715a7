"""Package names that load on first use, so that `uno --help` doesn't wait for numba or torch."""

import sys
import time
from collections.abc import Callable
from importlib import import_module
from typing import Any

# The package loads this module first. Its other modules may follow much later.
IMPORTED_AT = time.time()


def lazy_exports(
    package: str, homes: dict[str, str | None]
) -> tuple[Callable[[str], Any], Callable[[], list[str]]]:
    """A package's `__getattr__` and `__dir__`, from each name's module (None for a module)."""

    def get(name: str) -> Any:
        if name not in homes:
            raise AttributeError(f"module {package!r} has no attribute {name!r}")
        module = import_module(f"{package}.{homes[name] or name}")
        value = getattr(module, name) if homes[name] else module
        setattr(sys.modules[package], name, value)
        return value

    return get, lambda: sorted(homes)
