"""The replays of finished games, whose reviews are worked out while their pages are open.

Each request from a page buys a moment of playouts. So readers take turns, and a page that has been
closed costs nothing.
"""

import json
import secrets
import time
from collections.abc import Sequence
from typing import NamedTuple

from starlette.requests import Request
from starlette.responses import JSONResponse, Response

from uno_env.agents.external.asking import has_probabilities
from uno_env.agents.play.replay.page import check_length, review_data, write_page
from uno_env.agents.play.review import Reviewer
from uno_env.agents.play.table.frames import Json
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.worker import Worker
from uno_env.record.record import Record

REPLAYS_KEPT = 50
_SECONDS_A_REQUEST = 0.4


class _Replay(NamedTuple):
    token: str
    page: str
    record: Record
    reviewer: Reviewer | None


class Reviews:
    """The replays that were opened last. Only the worker's thread touches them."""

    def __init__(self, options: ServerOptions) -> None:
        self._options = options
        self._replays: dict[str, _Replay] = {}
        self._worker = Worker()

    async def page(self, record: Record, seat: int, names: Sequence[str], back: str) -> str:
        """The game as the seat saw it, with the cost of its moves unless the server is blind."""
        return await self._worker.run(self._open, record, seat, names, back)

    async def refine(self, request: Request) -> Response:
        """Answers `/review/{token}` with that review, a little further on."""
        data = await self._worker.run(self._refine, request.path_params["token"])
        return JSONResponse(data, 200 if data else 404, {"Cache-Control": "no-store"})

    def close(self) -> None:
        self._worker.close()

    def _open(self, record: Record, seat: int, names: Sequence[str], back: str) -> str:
        check_length(record)
        key = json.dumps([record.to_dict(), seat, names, back])
        if (replay := self._replays.pop(key, None)) is None:
            token = secrets.token_urlsafe(18)
            reviewer = None if self._options.blind else Reviewer(record, seat)
            address = f"/review/{token}" if reviewer else None
            hints = self._options.adviser(record.rules)
            network = hints if hints and has_probabilities(hints.agent) else None
            page = write_page(record, network, seat, None, names, back, address)
            replay = _Replay(token, page, record, reviewer)
        self._replays[key] = replay
        if len(self._replays) > REPLAYS_KEPT:
            del self._replays[next(iter(self._replays))]
        return replay.page

    def _refine(self, token: str) -> Json | None:
        replay = next((each for each in self._replays.values() if each.token == token), None)
        if replay is None or (reviewer := replay.reviewer) is None:
            return None
        give_way = time.monotonic() + _SECONDS_A_REQUEST
        while reviewer.share_done < 1 and time.monotonic() < give_way:
            reviewer.refine()
        return review_data(replay.record, reviewer.review(), reviewer.share_done)
