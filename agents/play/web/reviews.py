"""The replays of finished games, whose reviews are worked out while their pages are open."""

from collections.abc import Sequence

from starlette.requests import Request
from starlette.responses import Response

from uno_env.agents.external.asking import has_probabilities
from uno_env.agents.play.replay.page import check_length, write_page
from uno_env.agents.play.review import review_game
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.worker import Worker
from uno_env.record.record import Record


class Reviews:
    def __init__(self, options: ServerOptions) -> None:
        hints = options.hints
        self._network = hints if hints and has_probabilities(hints.agent) else None
        self._is_blind = options.blind
        self._worker = Worker()  # Reviews are slow, so they take turns.

    async def page(self, record: Record, seat: int, names: Sequence[str], back: str) -> str:
        """The game as the seat saw it, with the cost of its moves unless the server is blind."""
        check_length(record)
        review = None
        if not self._is_blind:
            review = await self._worker.run(lambda: review_game(record, seat, playouts=500))
        return await self._worker.run(write_page, record, self._network, seat, review, names, back)

    async def refine(self, request: Request) -> Response:
        return Response(status_code=404)

    def close(self) -> None:
        self._worker.close()
