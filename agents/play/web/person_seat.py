"""What one person has been told of a game, and the question that waits for them."""

import asyncio
import time
from collections import deque
from collections.abc import Callable

from uno_env.agents.play.advice import Advice, Adviser
from uno_env.agents.play.seating import isolated
from uno_env.agents.play.table.frames import Json, frame_of
from uno_env.agents.play.table.narrator import Narrator, Step
from uno_env.agents.play.web.questions import question_of
from uno_env.errors import UnoError
from uno_env.game.game import View

_LOG_ENTRIES_KEPT = 500


class Question:
    def __init__(self, name: str, view: View) -> None:
        self.name, self.view = name, view
        self.asked_at = time.monotonic()
        self.answer: tuple[str, float] | None = None  # the action, and the seconds of thought
        self.hint: asyncio.Task[None] | None = None
        self.advice: Advice | None = None


class PersonSeat:
    """All that reaches a person from a game goes through here."""

    def __init__(self, game_number: int, seat: int, names: list[str], send: Callable[[Json], None]):
        self.seat, self.names, self.send = seat, names, send
        self.narrator = Narrator(seat, isolated(names))
        self.question: Question | None = None
        self.adviser: Adviser | None = None
        self._game_number, self._questions_asked = game_number, 0
        self._log: deque[Json] = deque(maxlen=_LOG_ENTRIES_KEPT)
        # For each frame that a new page must show, its message and those that followed it.
        self._unread: list[list[Json]] = []

    def show(self, step: Step) -> None:
        frame, self.question = frame_of(step), None
        if step.actor == self.seat and isinstance(step.table, View):
            # Only this seat's own questions are counted: others may have had private offers.
            self._questions_asked += 1
            self.question = Question(f"{self._game_number}.{self._questions_asked}", step.table)
            offered = question_of(step.table, isolated(self.names))
            frame["question"] = {"name": self.question.name, **offered}
        self._unread.append([])
        # A round's open hands are kept until the person has gone on from them.
        if step.ends_round or len(self._unread) == 1 or not self._is_at_round_end():
            self.go_on()
        self.tell({"type": "frame", "frame": frame})

    def go_on(self) -> None:
        """Move every frame but the latest into the log."""
        for first, *_ in self._unread[:-1]:
            if (frame := first["frame"])["lines"]:
                self._log.append({key: frame[key] for key in ("lines", "tally", "endsRound")})
        del self._unread[:-1]

    def tell(self, message: Json) -> None:
        """Send a message, and keep it for a page that connects before the next frame."""
        self._unread[-1].append(message)
        self.send(message)

    def catch_up(self) -> list[Json]:
        unread = [message for messages in self._unread for message in messages]
        return [{"type": "log", "entries": list(self._log)}, *unread]

    def open_question(self, message: Json) -> Question:
        question = self.question
        if question is None or question.answer or message.get("question") != question.name:
            raise UnoError("That question has been answered, or was never asked.")
        return question

    def answer(self, message: Json) -> None:
        question, action = self.open_question(message), message.get("action")
        if action not in [
            question.view.rules.actions[legal] for legal in question.view.legal_actions
        ]:
            raise UnoError("That move isn't allowed now.")
        # While the page was still showing earlier moves, the person wasn't yet thinking.
        seconds, delay = time.monotonic() - question.asked_at, message.get("delay")
        if isinstance(delay, int | float) and delay > 0:
            seconds -= min(delay, seconds)
        question.answer = (action, round(seconds, 3))

    def note_move(self, action: str) -> None:
        """Close the question with the seat's move, whoever made it."""
        question, self.question = self.question, None
        assert question is not None
        if self.adviser and question.hint is None:
            self.adviser.skip(question.view)
        self.go_on()
        self.tell({"type": "answered", "question": question.name, "action": action})

    def _is_at_round_end(self) -> bool:
        return bool(self._unread[0][0]["frame"]["endsRound"])
