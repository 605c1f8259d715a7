"""The benchmark's results as Markdown tables, and the machine that they came from."""

import platform
import re
from collections.abc import Iterable
from contextlib import suppress
from importlib import metadata
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

_PACKAGES = ("uno-env", "numba", "numpy", "torch", "sb3-contrib", "rlcard", "open_spiel")


class Row(NamedTuple):
    measure: str
    median: str
    spread: str = ""
    target: str = ""
    verdict: str = ""


def figure(
    measure: str,
    samples: ArrayLike,
    unit: str = "",
    *,
    at_least: float | None = None,
    at_most: float | None = None,
) -> Row:
    """The median of the samples, their range, and whether the median meets its target."""
    low, median, high = np.percentile(samples, [0, 50, 100])
    spread = f"{_rounded(low)} to {_rounded(high)}" if np.size(samples) > 1 else ""
    row = Row(measure, _rounded(median) + unit, spread)
    if at_least is not None:
        return row._replace(target=f"≥ {at_least:,}{unit}", verdict=_verdict(median >= at_least))
    if at_most is not None:
        return row._replace(target=f"≤ {at_most:,}{unit}", verdict=_verdict(median <= at_most))
    return row


def fact(measure: str, holds: bool) -> Row:
    """Something that ought to be so."""
    return Row(measure, "yes" if holds else "no", "", "yes", _verdict(holds))


def markdown(title: str, rows: Iterable[Row]) -> str:
    header, rule = (title, "median", "range", "target", ""), ("---", "--:", "--:", "--:", "---")
    table = [header, rule, *rows]
    widths = [max(map(len, column)) for column in zip(*table, strict=True)]
    lines = []
    for measure, *cells in table:
        padded = [measure.ljust(widths[0]), *map(str.rjust, cells, widths[1:])]
        lines.append(f"| {' | '.join(padded)} |")
    return "\n".join(lines)


def machine() -> str:
    # Other commits import this module too, and may not have that one.
    from uno_env.agents.arena.execution.executors import count_cores

    versions = [f"Python {platform.python_version()}"]
    for package in _PACKAGES:
        with suppress(metadata.PackageNotFoundError):
            versions.append(f"{package} {metadata.version(package)}")
    return f"{_processor()}, {count_cores()} cores, {platform.system()}. {', '.join(versions)}."


def _processor() -> str:
    with suppress(OSError):
        if named := re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text()):
            return named[1]
    return platform.processor() or platform.machine()


def _rounded(number: float) -> str:
    """Three significant digits, written out."""
    rounded = float(f"{number:.3g}")
    return f"{rounded:,.0f}" if rounded >= 100 else f"{rounded:#.3g}"


def _verdict(met: bool) -> str:
    return "met" if met else "MISSED"
