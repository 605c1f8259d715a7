"""`uno review`. What it needs is imported on use, so that `uno --help` stays quick."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from uno_env._support import checks
from uno_env.agents.external.output import print_json, results_only, say
from uno_env.cli.flags import COUNT

if TYPE_CHECKING:
    from uno_env.agents.play.review import Review, ReviewedMove
    from uno_env.record.record import Record

_MISTAKES_EXPLAINED = 5


@click.command()
@click.argument("file", type=Path)
@click.option("--seat", type=COUNT, default=0, show_default=True, help="Whose moves to review.")
@click.option("--playouts", type=COUNT, help="For each move.  [default: 10000; 1000 in a match]")
@click.option(
    "--policy",
    metavar="AGENT",
    default="heuristic",
    show_default=True,
    help="Who plays every seat in the playouts: a scripted agent or a network.",
)
@click.option("--seed", type=COUNT, default=0, show_default=True, help="Fixes the playouts.")
@click.option("--json", "as_json", is_flag=True, help="Print only JSON.")
def review(file: Path, seat: int, as_json: bool, **options: Any) -> None:
    """Show what each of a seat's moves cost, and how much of the result was luck."""
    from uno_env._support.progress import progress_bar
    from uno_env.agents.play.review import review_game
    from uno_env.record.record import Record

    record = Record.load(file)
    checks.whole_number("--seat", seat, 0, record.rules.players - 1)
    total = len(record.moves)
    with results_only():
        with progress_bar("Reviewing") as show:
            outcome = review_game(
                record, seat, on_progress=lambda done: show(done, total), **options
            )
        if as_json:
            print_json(outcome.to_dict())
            return
    _print_review(outcome, record)


def _print_review(outcome: "Review", record: "Record") -> None:
    from uno_env.agents.arena.terminal import print_table
    from uno_env.agents.play.move_words import move_words
    from uno_env.render.scene import labels

    names = labels(record.names, record.rules.players)
    words = {move.index: move_words(move.view, names) for move in outcome.moves}
    say(
        f"Seat {outcome.seat} ({outcome.name}) under {record.rules}.",
        f"Each move was played out {outcome.playouts:,} times by {outcome.policy}, from what the "
        "seat could know.",
        "Costs are in points of the chance to win, with 95% intervals.",
        "",
        *_mistakes(outcome, names, words),
        "",
    )
    if outcome.moves:
        headers = ["move", "on", "played", "better", "chance", "cost", "interval", ""]
        print_table(headers, (_row(move, words[move.index]) for move in outcome.moves), words=4)
        say("")
    say(*_luck(outcome))


def _mistakes(outcome: "Review", names: list[str], words: dict[int, dict[str, str]]) -> list[str]:
    mistakes = outcome.mistakes
    if not outcome.moves:
        return ["The seat never had a choice."]
    if not mistakes:
        return ["No move was clearly a mistake."]
    lines = [f"Mistakes: {len(mistakes)} of {len(outcome.moves)} choices. The worst first:"]
    for move in mistakes[:_MISTAKES_EXPLAINED]:
        sizes, called = enumerate(move.view.hand_sizes), words[move.index]
        others = (f"{names[seat]} {size}" for seat, size in sizes if seat != outcome.seat)
        lines += [
            "",
            f"  Move {move.index + 1}, on {_top(move)}: {called[move.played]}. It cost "
            f"{100 * move.cost:.1f} ({_span(move.interval)}). Better: {called[move.best]}.",
            f"    Hand: {', '.join(move.view.hand)}. Cards left: {', '.join(others)}.",
        ]
    return lines


def _row(move: "ReviewedMove", called: dict[str, str]) -> list[str]:
    return [
        str(move.index + 1),
        _top(move),
        called[move.played],
        called[move.best] if move.is_mistake else "",
        f"{move.values[move.played].value:.1%}",
        f"{100 * move.cost:.1f}",
        _span(move.interval),
        "mistake" if move.is_mistake else "best" if move.is_best else "",
    ]


def _luck(outcome: "Review") -> list[str]:
    skill = (
        f"{100 * outcome.skill:+6.1f}  its moves, beside {outcome.policy}'s "
        f"({_span(outcome.skill_interval)})"
    )
    if outcome.result is None or outcome.luck is None:
        return ["The game didn't reach its end, so it has no result. In points:", skill]
    verdict = {0.0: "lost", 1.0: "won"}.get(outcome.result, "shared the win")
    return [
        f"The seat {verdict}. In points:",
        f"{100 * outcome.fair_share:6.1f}  a fair share",
        skill,
        f"{100 * outcome.luck:+6.1f}  luck: the cards, and how the others played",
        f"{100 * outcome.result:6.1f}  the result",
    ]


def _top(move: "ReviewedMove") -> str:
    card, color = move.view.top_card, move.view.color
    return card if color is None or card.startswith(color) else f"{card} ({color})"


def _span(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f} to {100 * interval[1]:.1f}"
