"""A step as plain JSON, in the form that `table.js` draws."""

from typing import Any

from uno_env.agents.play.table.narrator import Step, points_in, round_scores
from uno_env.game.game import Game, View
from uno_env.render.looks import looks_of
from uno_env.render.scene import cards_seen, notes_on

Json = dict[str, Any]

_SHOWN_BY = {
    "swap": "seen before hands moved",
    "rotate": "seen before hands moved",
    "flip": "seen before a flip",
    "reveal": "drawn face up",
    "bluff_caught": "seen in a challenge",
    "challenge_failed": "seen in a challenge",
}


def frame_of(step: Step) -> Json:
    table = step.table
    seats = [_seat(table, seat) for seat in range(table.rules.players)]
    if step.ends_round:
        for seat, gain in zip(seats, round_scores(table), strict=True):
            if seat["cards"] and not seat["hidden"]:
                seat["notes"][0] += f" worth {points_in(table, seat['cards'])}"
            if gain and table.rules.scoring != "none":
                seat["gain"] = gain
    return {
        "seats": seats,
        "top": table.top_card,
        "color": table.color,
        "direction": table.direction,
        "penalty": table.penalty,
        "pile": table.draw_pile_size,
        "pileBack": table.pile_back,
        "side": table._side,
        "actor": step.actor,
        "status": step.status,
        "lines": step.lines,
        "tally": step.tally,
        "events": [[event.kind, event.seat, event.card, event.count] for event in step.events],
        "endsRound": step.ends_round,
        "isOver": table.is_over,
        "winners": [seat for seat, place in enumerate(table.places or ()) if place == 1],
    }


def _seat(table: Game | View, seat: int) -> Json:
    """In Flip, `backs` has those of `cards` in their order, and then those of the hidden cards."""
    seen, order = cards_seen(table, seat), list(looks_of(table._catalog)[table._side])
    seen.sort(key=lambda card: order.index(card.face.name) if card.face else len(order))
    cards, notes = [card.face.name for card in seen if card.face], notes_on(table, seat)
    if cards and isinstance(table, View) and seat != table.seat:
        notes.append(f"{len(cards)} {_why_known(table)}")
    backs = [card.back.name for card in seen if card.back]
    return {"cards": cards, "backs": backs, "hidden": len(seen) - len(cards), "notes": notes}


def _why_known(view: View) -> str:
    """Why cards of another hand lie face up. A challenge shows them to the challenger alone."""
    reasons = {
        _SHOWN_BY[event.kind]
        for event in view.events
        if event.kind in _SHOWN_BY
        and (event.seat == view.seat or "challenge" not in _SHOWN_BY[event.kind])
    }
    return reasons.pop() if len(reasons) == 1 else "seen earlier"
