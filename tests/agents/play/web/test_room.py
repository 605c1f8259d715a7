"""Tables whose people leave, whose server restarts, and whose disk fails."""

import json
import shutil
from functools import partial
from pathlib import Path

import pytest
from live_server import get, serve, serving, wait_for  # noqa: F401

from uno_env import Game, Record, Rules
from uno_env.agents.play.play_log import PlayLog, log_beside
from uno_env.agents.play.results import sum_up
from uno_env.agents.play.web import live_game, room, saving
from uno_env.cards import Card

# ruff: noqa: F811

THREE = Rules(players=3, hand_size=4)


def seated(table):
    """Ana and Bo, who have been dealt a game."""
    clients = [table.client(link) for link in table.links]
    for client, name in zip(clients, ["Ana", "Bo"], strict=False):
        client.send("ready", after=0, name=name)
    return clients


def start_from(monkeypatch, rules, hands, **more):
    game = Game.from_position(rules, hands, "red 5", **more)
    monkeypatch.setattr(live_game, "Game", lambda *_: game.copy())


def test_a_person_who_comes_back_has_their_seat_again(serve, monkeypatch):
    hands = [["red 1", "red 2", "red 3"], ["red 6", "red 6", "red 7"]]
    start_from(monkeypatch, "simple", hands)
    table = serve("simple", ["greedy"], humans=2)
    ana, bo = seated(table)
    question = ana.question()
    ana.send("without", person=2, keepsSeat=True)
    assert ana.next("refused")["reason"] == "That person is back."
    bo.socket.close()
    ana.room_where(lambda people: people[1]["isMissing"])
    ana.send("without", person=2, keepsSeat=True)
    ana.answer(question)
    question = ana.question()
    (bo := table.client(table.links[1])).next("room")
    ana.answer(question)
    bo.answer(bo.question())
    ana.play_on(ana.question())

    (record,) = map(Record.load, table.records())
    assert record.movers == ["Ana", "greedy", "Ana", "Bo", "Ana"]
    assert [each.identity for each in record.takeovers] == ["greedy", record.identities[1]]
    assert [move.move for move in PlayLog.load(log_beside(table.records()[0])).moves] == [
        0,
        2,
        3,
        4,
    ]


@pytest.mark.parametrize(
    ("players", "keeps_seat", "others"), [(3, True, 2), (3, False, 1), (2, False, 1)]
)
def test_somebody_who_has_left_isnt_dealt_in(players, keeps_seat, others, serve):
    table = serve(Rules(players=players), humans=2)
    ana, bo = map(table.client, table.links)
    ana.send("ready", after=0, name="Ana")
    bo.room_where(lambda people: people[0]["isReady"])
    ana.socket.close()
    assert bo.room_where(lambda people: people[0]["isMissing"])["setup"] is None
    bo.send("ready", after=0)
    assert bo.room_where(lambda people: people[1]["isReady"])["gamesStarted"] == 0
    bo.send("without", person=1, keepsSeat=keeps_seat)
    names = bo.next("game")["names"]
    assert [name.split()[0] for name in names] == ["You", *["heuristic"] * others]
    assert bo.next("room")["setup"]

    ana = table.client(table.links[0])
    assert not ana.next("room")["isSeated"] and get(table, f"{table.links[0]}/replay")[0] == 409
    for client in (ana, bo):
        client.send("ready", after=1)
    assert bo.next("game")["names"] == ["Ana", "You", "heuristic"][:players]


def test_an_open_page_that_keeps_the_table_waiting_counts_as_away(serve, monkeypatch):
    start_from(monkeypatch, "simple", [["red 1", "red 2"], ["red 6", "red 7"]], current_player=1)
    ana, bo = seated(serve("simple", humans=2, blind=True))
    ana.next("frame")
    monkeypatch.setattr(room, "IDLE_SECONDS", 0)
    ana.send("beat")
    people = ana.room_where(lambda people: people[1]["isMissing"])["people"]
    assert not people[0]["isMissing"]
    ana.send("without", person=2, keepsSeat=True)
    assert ana.question()
    bo.room_where(lambda people: people[1]["isLeftOut"])
    bo.send("back")
    bo.room_where(lambda people: not people[1]["isLeftOut"])
    assert "Bo" not in "".join(ana.received) and people[1]["seat"] is None


def test_a_changed_game_is_only_an_offer_and_everybody_is_asked_again(serve):
    ana, bo = map((table := serve(THREE, humans=2)).client, table.links)
    before = bo.next("room")["offer"]
    bo.send("ready", after=0, offer=before)
    ana.room_where(lambda people: people[1]["isReady"])
    ana.send("ready", after=0, setup={"preset": "party", "options": {}, "opponents": []})
    offered = bo.room_where(lambda people: people[0]["isReady"])
    assert (offered["offer"], offered["gamesStarted"]) == ("party, 2 players", 0)
    bo.send("ready", after=0, offer=before)
    assert "has just been changed" in bo.next("refused", "game")["reason"]
    ana.send("unready")
    assert bo.next("room")["offer"] == before
    for client in (ana, bo):
        client.send("ready", after=0)
    assert len(bo.next("game")["names"]) == 3


def test_a_restart_brings_back_links_games_and_reviews(tmp_path):
    start = partial(serving, tmp_path, Rules(hand_size=3), blind=True, humans=1)
    with start() as unopened:
        pass
    with start() as table:
        assert (table.origin, table.links) == (unopened.origin, unopened.links)
        client = table.client()
        client.play_on(client.deal(name="Ana"))
        client.answer(client.deal(), "draw")
        question = client.question()
    with start() as table:
        client = table.client()
        assert client.question() == question
        assert get(table, f"{table.links[0]}/replay/1")[0] == 200
        status, page = get(table, f"{table.links[0]}/replay/2")
        assert status == 409 and f'href="{table.links[0]}"' in page
        client.play_on(question)
        client.deal()
    logs = {(log := PlayLog.load(log_beside(path))).seed: (path, log) for path in table.records()}
    assert logs.keys() == {1, 2, 3}
    record, log = Record.load(logs[2][0]), logs[2][1]
    own = [index for index, move in enumerate(record.moves) if move.seat == 0]
    assert [move.move for move in log.moves] == own and not record.takeovers
    (ana,) = (row for row in sum_up(tmp_path)["tables"][0]["players"] if row["is_person"])
    assert (ana["name"], ana["games"], ana["unfinished"]) == ("Ana", 2, 1)


def test_the_form_keeps_invented_cards_and_offers_only_those_who_can_play(tmp_path):
    rules = Rules(new_cards=[Card("storm", wild=True, copies=40, draw=1, target="others")])
    start = partial(serving, tmp_path, rules, ["greedy", "champion"], humans=1, hints="champion")
    with start() as table:
        presets = (client := table.client()).next("welcome")["form"]["presets"]
        assert "custom" not in presets and presets["party"]["agents"] == [0]
        setup = {"preset": "no_mercy", "options": {}, "opponents": [1]}
        client.send("ready", after=0, setup=setup)
        assert client.next("refused")["reason"] == "champion can't play with these cards."
        client.answer(client.deal(setup=setup | {"opponents": [0]}))
        question = client.question()
    with start() as table:
        client = table.client()
        assert client.question() == question
        client.send("hint", question=question["name"])
        assert client.next("hint", "refused")["text"].startswith("generalist suggests")
    (record,) = map(Record.load, table.records())
    assert record.rules == Rules.preset("no_mercy", new_cards=rules.new_cards)


def test_the_stored_sample_of_a_table_is_resumed(tmp_path):
    sample = Path(__file__).parents[3] / "fixtures" / "table"
    with serving(tmp_path):
        pass
    (folder,) = tmp_path.glob(".tables/*/*")
    for file in sample.iterdir():
        shutil.copy(file, folder if file.suffix == ".table" else tmp_path)
    (person,) = json.loads(next(sample.glob("*.table")).read_text())["people"]
    with serving(tmp_path) as table:
        client = table.client(f"/seat/{person['token']}")
        client.play_on(client.question())
    (record,) = map(Record.load, table.records())
    assert record.names[0] == "Ana" and record.replay().places


class Remembering:
    """Draws whenever it may, and notes the size of each hand that it is shown."""

    name, shown = "bot", []

    def __init__(self, version):
        self.version = version

    def act(self, view):
        self.shown.append(len(view.hand))
        return "pass" if view.decision == "drawn" else "draw"


def test_an_agent_that_changed_during_a_restart_is_recorded_and_catches_up(tmp_path, monkeypatch):
    start_from(
        monkeypatch,
        "simple",
        [["red 1", "red 2", "red 3"], ["blue 1"]],
        draw_pile=["blue 6", "blue 7"],
    )
    monkeypatch.setattr(live_game, "memory_size_of", lambda _: 1)
    monkeypatch.setattr(Remembering, "shown", [])
    for version in (1, 2):
        with serving(tmp_path, "simple", [Remembering(version)], humans=1) as table:
            client = table.client()
            client.answer(client.deal() if version == 1 else client.question())
            client.question()
    (record,) = map(Record.load, table.records())
    assert record.identities[1].endswith("version 1") and Remembering.shown == [1, 1, 2]
    assert [(each.move, each.identity[-9:]) for each in record.takeovers] == [(3, "version 2")]


@pytest.mark.parametrize("damage", ["table", "record", "seed"])
def test_a_damaged_file_costs_only_its_own_game(damage, tmp_path, caplog):
    with serving(tmp_path) as table:
        link = (client := table.client()).next("welcome")["link"]
        client.deal()
    (record,), (stored,) = table.records(), tmp_path.glob(".tables/*/*/*.table")
    if damage == "seed":
        PlayLog.load(log_beside(record))._replace(seed=99).save(log_beside(record))
    else:
        (stored if damage == "table" else record).write_text("{")
    content = record.read_text()
    with serving(tmp_path) as table:
        client = table.client("/" if damage == "table" else link)
        news = client.next("room")
        client.send("ready", after=news["gamesStarted"])
        assert not news["isSeated"] and client.question()
    assert "can't be re" in caplog.text and record.read_text() == content


def test_no_deal_is_given_twice_and_each_visitor_is_a_person(tmp_path):
    for agent in ("heuristic", "greedy"):
        with serving(tmp_path, agents=[agent]) as table:
            for name in ("Ana", ""):
                table.client().deal(name=name)
    records = list(map(Record.load, table.records()))
    assert len({json.dumps(record.to_dict()["shuffles"]) for record in records}) == 4
    assert sum(row["is_person"] for row in sum_up(tmp_path)["tables"][0]["players"]) == 4


def test_a_game_that_cant_be_saved_says_so_and_is_saved_later(serve, monkeypatch):
    monkeypatch.setattr(saving, "SECONDS_BETWEEN_WRITES", 0.01)
    table = serve()
    (client := table.client()).next("room")
    wait_for(lambda: list(table.folder.glob(".tables/*/*/*.table")))
    shutil.move(table.folder, elsewhere := table.folder.with_name("elsewhere"))
    client.send("ready", after=0)
    wait_for(lambda: client.next("room")["isUnsaved"])
    shutil.move(elsewhere, table.folder)
    wait_for(lambda: not client.next("room")["isUnsaved"])
    assert len(table.records()) == 1


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"bluff_penalty": None}, "Bluff penalty needs a number."),
        ({"hand_size": 51}, "Hand size 51 with 2 players leaves fewer than"),
        ({"target_score": 0}, "Target score must be a whole number from 1"),
    ],
)
def test_a_wrong_setup_is_refused_in_the_forms_words(options, reason, serve):
    client = serve().client()
    client.send("ready", after=0, setup={"preset": "simple", "options": options, "opponents": [0]})
    assert client.next("refused", "game")["reason"].startswith(reason)
