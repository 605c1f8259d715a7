"""The steps that bring an older file up to date, one version at a time."""

from collections.abc import Callable
from typing import Any

from uno_env.stored import formats, game_logs, records, runs, transcripts, weights

Table = dict[str, Any]

# By a format's name and the version that the step starts from.
MIGRATIONS: dict[tuple[str, int], Callable[[Table], Table]] = {
    (formats.CHECKPOINT.name, 1): runs.checkpoint_from_1,
    (formats.CONFIG.name, 1): runs.config_from_1,
    (formats.GAME_LOG.name, 1): game_logs.setup_from_1,
    (formats.RECORD.name, 1): records.record_from_1,
    (formats.TRANSCRIPT.name, 1): transcripts.exchange_from_1,
    (formats.WEIGHTS.name, 1): weights.header_from_1,
}
