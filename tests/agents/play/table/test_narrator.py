import pytest
from hidden_cards import EVERY_OFFER, offers_in, played

from uno_env import Game, Record, Rules, View, agents
from uno_env.agents.play.replay import terminal
from uno_env.agents.play.replay.steps import replay_steps
from uno_env.agents.play.table.frames import frame_of
from uno_env.agents.play.table.narrator import PRIVATE_DECISIONS, points_in
from uno_env.render.scene import labels
from uno_env.rules import EDITIONS, PRESETS

NAMES = ["Ana", "Bo", "Cy", "Di"]


def recorded(rules):
    game, agent = Game(rules, seed=1), agents.load("random")
    agent.reset(0)
    while not game.is_over:
        game.step(agent.act(game.view(game.current_player)))
    return Record.from_game(game)


def test_a_seats_replay_is_the_same_whatever_the_others_were_offered(capsys):
    records = [Record.from_game(played(EVERY_OFFER, seed)) for seed in range(12)]
    assert {offer for record in records for offer in offers_in(record)} >= PRIVATE_DECISIONS
    assert len({len(record.moves) for record in records}) > 1
    printed = set()
    for record in records:
        terminal.print_all(record, None, 0)
        printed.add(capsys.readouterr().out)
    assert len(printed) == 1


@pytest.mark.parametrize("preset", [*PRESETS, *EDITIONS])
def test_a_seat_is_shown_every_event_and_only_the_cards_that_it_knows(preset):
    record = recorded(Rules.preset(preset, players=4, hand_size=4, target_score=150))
    games = [game for game, _ in record.steps()] + [record.replay()]
    steps = list(replay_steps(record, 1, NAMES))
    told = [event for step in steps for event in step.events]
    assert told == games[0].events + [event for game in games[1:] for event in game.last_events]
    for step in steps:
        assert isinstance(step.table, View)
        if step.table.is_over or not step.ends_round:
            game, seats = games[step.moves_made], frame_of(step)["seats"]
            assert [sorted(seat["cards"]) for seat in seats] == game.view(1).known_cards
            assert [len(seat["cards"]) + seat["hidden"] for seat in seats] == game.hand_sizes
            assert step.actor == 1 or game.decision not in PRIVATE_DECISIONS


def test_each_round_of_a_match_ends_with_its_last_card_the_hands_and_the_points():
    record = recorded(Rules(players=4, hand_size=2, scoring="collect", target_score=300))
    ends = [step for step in replay_steps(record, None, NAMES) if step.ends_round]
    totals = [0] * 4
    for step in ends:
        frame, (winner, card) = frame_of(step), record.moves[step.moves_made - 1]
        points = sum(points_in(step.table, seat["cards"]) for seat in frame["seats"])
        assert card.startswith(frame["top"]) and frame["seats"][winner]["gain"] == points
        assert not any(seat["hidden"] for seat in frame["seats"])
        totals[winner] += points
    assert len(ends) > 1 and totals == record.replay().scores
    *_, last = replay_steps(record, (winner + 1) % 4, NAMES)
    assert frame_of(last)["seats"][winner]["gain"] == points
    assert last.tally[winner] == ends[-1].tally[winner]
    assert sum("in hand" in line for line in last.tally) == 1


def test_long_names_keep_their_start_and_what_tells_them_apart():
    names = [f"runs/{word}/learning-rate-sweep/seed-1/weights" for word in ("first", "second")]
    names += [f"experiments/august/rate-{rate}/best/weights.safetensors" for rate in (1, 2)]
    shown = labels(names, 4)
    assert all(label.startswith(name[:10]) for label, name in zip(shown, names, strict=True))
    assert "rate-1" not in shown[3] and "-2" in shown[3] and "-1" in shown[2]
    assert len(set(shown)) == 4 and max(map(len, shown)) <= 28 and "#" not in "".join(shown)
