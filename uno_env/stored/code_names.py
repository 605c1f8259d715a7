"""Code that older configs name, and that has moved since."""

import os
from pathlib import Path
from typing import Any

_OLD_SPECIALISTS = "uno_env.train.specialists:"
_SPECIALISTS = Path("benchmarks", "champion", "specialists.py")


def with_moved_teacher(config: dict[str, Any]) -> dict[str, Any]:
    """Release 1.4 had the champion's teachers in the package. Today a checkout has them.

    Without a checkout, they are looked for like any file that a run names.
    """
    teacher = config.get("teacher")
    if not (isinstance(teacher, str) and teacher.startswith(_OLD_SPECIALISTS)):
        return config
    in_checkout = Path(__file__).parents[2] / _SPECIALISTS
    file = os.path.relpath(in_checkout) if in_checkout.is_file() else _SPECIALISTS
    return config | {"teacher": f"{file}:{teacher.removeprefix(_OLD_SPECIALISTS)}"}
