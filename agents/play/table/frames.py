"""A step as plain JSON, in the form that `table.js` draws."""

from typing import Any

from uno_env.agents.play.table.narrator import Step, points_in, round_scores
from uno_env.cards import card_id
from uno_env.game.game import View
from uno_env.render.scene import notes_on, open_cards

Json = dict[str, Any]


def frame_of(step: Step) -> Json:
    table = step.table
    seats: list[Json] = [
        {
            "cards": sorted(cards, key=card_id),
            "hidden": size - len(cards),
            "notes": notes_on(table, seat),
        }
        for seat, (cards, size) in enumerate(zip(open_cards(table), table.hand_sizes, strict=True))
    ]
    if isinstance(table, View):
        for other, seat in enumerate(seats):
            if seat["cards"] and other != table.seat:
                seat["notes"].append(f"{len(seat['cards'])} {_why_known(table)}")
    if step.ends_round:
        for seat, gain in zip(seats, round_scores(table), strict=True):
            if seat["cards"] and not seat["hidden"]:
                seat["notes"][0] += f" worth {points_in(seat['cards'])}"
            if gain and table.rules.scoring != "none":
                seat["gain"] = gain
    return {
        "seats": seats,
        "top": table.top_card,
        "color": table.color,
        "direction": table.direction,
        "penalty": table.penalty,
        "pile": table.draw_pile_size,
        "actor": step.actor,
        "status": step.status,
        "lines": step.lines,
        "tally": step.tally,
        "events": [[event.kind, event.seat, event.card, event.count] for event in step.events],
        "endsRound": step.ends_round,
        "isOver": table.is_over,
        "winners": [seat for seat, place in enumerate(table.places or ()) if place == 1],
    }


def _why_known(view: View) -> str:
    """Why cards of another hand lie face up."""
    has_moved = any(event.kind in ("swap", "rotate") for event in view.events)
    return "seen before hands moved" if has_moved else "seen in a challenge"
