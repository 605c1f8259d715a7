"""The name of each stored format, and the version that this release writes."""

from typing import Any, NamedTuple


class Format(NamedTuple):
    name: str
    version: int

    @property
    def header(self) -> dict[str, Any]:
        """The keys with which a file of this format begins."""
        return {"format": self.name, "version": self.version}


# Raise a version when a key changes its meaning or must be there, and add the step from the
# version before to `migrations.py`. A key that a reader can do without needs neither.
RECORD = Format("uno-env record", 2)
VIEW = Format("uno-env view", 1)
PICKLE = Format("uno-env pickle", 1)
POSITIONS = Format("uno-env positions", 1)
PROTOCOL = Format("uno-env protocol", 1)
TRANSCRIPT = Format("uno-env transcript", 2)
DECISIONS = Format("uno-env decisions", 1)
PLAY_LOG = Format("uno-env play log", 1)
TABLE = Format("uno-env table", 1)

GAME_LOG = Format("uno-env game log", 2)
EVALUATION = Format("uno-env evaluation", 1)
COMPARISON = Format("uno-env comparison", 1)
TOURNAMENT = Format("uno-env tournament", 1)
SUITE = Format("uno-env suite", 1)
REVIEW = Format("uno-env review", 1)
FOLDER_RESULTS = Format("uno-env folder results", 1)
SOLUTION = Format("uno-env solution", 1)
EXPLOITABILITY = Format("uno-env exploitability", 1)

WEIGHTS = Format("uno-env weights", 2)
ONNX = Format("uno-env onnx", 1)
CONFIG = Format("uno-env training config", 2)
CHECKPOINT = Format("uno-env checkpoint", 2)
RUN = Format("uno-env run", 1)
SWEEP = Format("uno-env sweep", 1)
SWEEP_SUMMARY = Format("uno-env sweep summary", 1)
