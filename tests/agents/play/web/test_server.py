import json
import re
import signal
import socket
import subprocess
import sys
import threading
import time
from contextlib import ExitStack
from unittest.mock import Mock

import pytest
from hidden_cards import EVERY_OFFER, Reticent, deal, offers_in, own_move
from live_server import PATIENCE, Server, get, serve, serving, wait_for  # noqa: F401
from websockets.exceptions import ConnectionClosed, InvalidStatus

from uno_env import Record, Rules, UnoError
from uno_env.agents.arena.entrants import Entrant
from uno_env.agents.play.play_log import PlayLog, log_beside
from uno_env.agents.play.web import live_game, people, room, server
from uno_env.agents.play.web.addresses import is_loopback, listen
from uno_env.agents.play.web.setup import describe_form
from uno_env.cli import main
from uno_env.rules import PRESETS

# ruff: noqa: F811


def closing(client):
    with pytest.raises(ConnectionClosed) as closed:
        client.next()
    return closed.value.rcvd


def setup_of(client, **changes):
    return client.next("room")["setup"] | changes


@pytest.mark.parametrize("preset", ["every offer", *PRESETS])
def test_the_bytes_sent_to_a_seat_dont_depend_on_hidden_cards(preset, tmp_path, monkeypatch):
    rules = Rules.preset(preset, players=3) if preset in PRESETS else EVERY_OFFER
    streams = set()
    with serving(tmp_path, rules, [Reticent()], hints="heuristic", seed=None) as table:
        for seed in range(2 if preset in PRESETS else 12):
            monkeypatch.setattr(live_game, "Game", lambda rules, _, seed=seed: deal(rules, seed))
            client = table.client()
            link, question = client.next("welcome")["link"], client.deal()
            while "red 5" not in (legal := [each["action"] for each in question["choices"]])[:1]:
                client.send("hint", question=question["name"])
                client.next("hint")
                client.answer(question, own_move(legal))
                question = client.question()
            (reloaded := table.client(link)).next("room")
            streams.add("\n".join(client.received + reloaded.received).replace(link, ""))
    assert len(streams) == 1 and "reticent #1 played red 8" in streams.pop()
    records = [Record.load(path) for path in table.records()]
    assert len({tuple(record.replay().hand(2)) for record in records}) == len(records) > 1
    if preset not in PRESETS:
        for offer in ("drawn", "run", "jump_in"):
            assert len({offers_in(record).count(offer) for record in records}) > 1


def test_a_game_is_saved_with_thinking_times_and_hints(serve):
    table = serve(hints="greedy", seed=7)
    client = table.client()
    question = client.deal(name="Ana")
    client.send("hint", question=question["name"])
    hint = client.next("hint")
    time.sleep(0.05)
    client.answer(question, hint["action"])
    client.answer(client.question(), delay=1e9)
    client.play_on(client.question())

    (path,) = table.records()
    record, log = Record.load(path), PlayLog.load(log_beside(path))
    assert record.names == ["Ana", "heuristic_v1"] and record.replay().places
    assert re.fullmatch(r"person \w{12},heuristic_v1", ",".join(record.identities))
    assert (log.seed, log.people, log.blind) == (7, [0], False)
    own = [index for index, move in enumerate(record.moves) if move.seat == 0]
    assert [move.move for move in log.moves] == own
    assert [move.hint for move in log.moves] == [True] + [False] * (len(own) - 1)
    assert log.moves[0].seconds >= 0.05 and log.moves[1].seconds == 0


def test_a_move_reaches_the_disk_while_the_game_goes_on(serve):
    table = serve()
    client = table.client()
    client.answer(client.deal(), "draw")
    wait_for(lambda: any((0, "draw") in Record.load(path).moves for path in table.records()))


def test_a_stale_doubled_or_illegal_move_changes_nothing(tmp_path):
    with serving(tmp_path) as table:
        client = table.client()
        first = client.deal()
        client.answer(first)
        second = client.question()
        legal = second["choices"][0]["action"]
        for message in [
            {"type": "move", "question": first["name"], "action": legal},
            {"type": "move", "question": second["name"], "action": "catch"},
            {"type": "move", "question": second["name"], "action": [legal]},
            {"type": "move", "action": legal},
            {"type": "hint", "question": second["name"]},
            {"type": "ready", "after": 0},
            {"type": "ready", "after": 1, "name": "x" * 41},
            {"type": ["move"]},
            [],
        ]:
            client.socket.send(json.dumps(message))
            assert client.next("refused", "answered", "game")["type"] == "refused"
        for raw in ["{", b"\xff", "[" * 4000]:
            client.socket.send(raw)
            client.next("refused")
        client.answer(second)
        client.answer(second)
        client.next("refused")
    (path,) = table.records()
    own = [move.name for move in Record.load(path).moves if move.seat == 0]
    assert own == [first["choices"][0]["action"], legal]


def test_a_browser_chooses_only_among_what_was_named(serve):
    table = serve(agents=["random", "greedy"])
    client = table.client()
    setup = setup_of(client)
    for change in [
        {"opponents": ["bot.py:Bot"]},
        {"opponents": ["heuristic"]},
        {"opponents": [2]},
        {"opponents": [0, 0]},
        {"preset": "rules.toml"},
        {"options": {"deck": "red 1"}},
        {"options": {"max_steps": 10**8}},
        {"options": {"players": 11}},
        {"options": {"teams": True}},
    ]:
        client.send("ready", after=0, setup=setup | change)
        assert client.next("refused", "game")["type"] == "refused"
    chosen = {"preset": "party", "options": {"players": 3}, "opponents": [1, 0]}
    client.send("ready", after=0, setup=chosen)
    game = client.next("game")
    assert (game["rules"]["title"], game["names"]) == (
        "party, 3 players",
        ["You", "greedy", "random"],
    )


def test_each_person_has_a_link_and_only_the_first_chooses(serve):
    table = serve(Rules(players=3), humans=2)
    assert "link that the server printed" in closing(table.client("/")).reason
    assert "leads to no table" in closing(table.client("/seat/unknown")).reason
    first, second = map(table.client, table.links)
    second.send("ready", after=0, setup=setup_of(first))
    assert "aren't yours" in second.next("refused")["reason"]
    first.send("ready", after=0, name="Ana")
    second.send("ready", after=0, name="Bo")
    assert first.next("game")["names"] == ["You", "Bo", "heuristic"]
    assert second.next("game")["names"] == ["Ana", "You", "heuristic"]
    assert get(table, f"{table.links[0]}/replay")[0] == 409
    second.socket.close()
    first.room_where(lambda people: people[1]["isMissing"])


def test_a_blind_game_hides_names_seed_and_hints(serve):
    table = serve(blind=True, seed=918273645)
    client = table.client()
    link, question = client.next("welcome")["link"], client.deal()
    client.send("hint", question=question["name"])
    assert client.next("refused", "hint")["type"] == "refused"
    client.play_on(question)
    status, page = get(table, f"{link}/replay")
    data = json.loads(re.search('application/json">(.*?)</script>', page)[1])
    assert status == 200 and data["names"] == ["You", "Player 1"] and list(data["views"]) == ["0"]
    assert not re.search("heuristic|918273645", "".join([*client.received, page]))
    assert Record.load(table.records()[0]).names[1] == "heuristic_v1"


def test_other_sites_are_refused(serve):
    table = serve(key="secret")
    assert get(table, "/")[0] == get(table, "/", Host="localhost:1")[0] == 200
    assert get(table, "/", Host="other.example")[0] == 403
    for origin in ("http://other.example", "http://127.0.0.1:1", "null"):
        assert get(table, "/", Origin=origin)[0] == 403
        with pytest.raises(InvalidStatus):
            table.client(origin=origin)
    assert closing(table.client("/?key=wrong")).code == people.CLOSED
    assert table.client(origin=table.origin).next("welcome")


def test_another_host_gets_a_key_and_the_usual_agents(tmp_path, monkeypatch, capsys):
    lobbies = []
    monkeypatch.setattr(server, "is_loopback", lambda _: False)
    monkeypatch.setattr(server, "make_server", lambda lobby, _: lobbies.append(lobby) or Mock())
    monkeypatch.setattr(sys, "setswitchinterval", Mock())
    assert main(["play", "--web", "--no-browser", "--port=0", "--record", str(tmp_path)]) == 0
    assert re.search(r"/\?key=[\w-]{24}\nOther machines can connect", capsys.readouterr().out)

    form = describe_form(lobbies[0]._options)
    usual = {name: form["agents"][each["usualAgent"]] for name, each in form["presets"].items()}
    assert (usual["party"], usual["flip"]) == ("champion", "generalist")
    assert {"search", "heuristic", "casual"} < set(form["agents"])
    assert form["presets"]["flip"]["agents"] == form["presets"]["party"]["agents"][1:]


@pytest.mark.parametrize(
    ("address", "is_local"), [("127.0.0.1", True), ("::1", True), ("0.0.0.0", False), ("::", False)]
)
def test_only_a_loopback_address_goes_without_a_key(address, is_local):
    assert is_loopback(Mock(getsockname=lambda: (address, 8765))) == is_local


def test_limits_on_messages_pages_tables_and_games(serve, monkeypatch):
    monkeypatch.setattr(server, "MAX_ROOMS", 2)
    monkeypatch.setattr(room, "MAX_GAMES_IN_A_ROOM", 1)
    table = serve()
    first, second = table.client(), table.client()
    link = first.next("welcome")["link"]
    first.deal(), second.deal()
    assert "takes 2 tables" in closing(table.client()).reason
    second.send("ready", after=1)
    assert "good for 1 games" in second.next("refused")["reason"]

    for _ in range(room.MAX_PAGES_FOR_A_SEAT):
        table.client(link).next("welcome")
    assert closing(first).code == people.REPLACED
    second.socket.send("x" * (server.MAX_MESSAGE_BYTES + 1))
    assert closing(second).code == 1009
    monkeypatch.setattr(server, "ROOM_KEPT_SECONDS", 0)
    get(table, "/")  # By its answer, the server has seen the second page go.
    assert table.client().next("welcome")
    monkeypatch.setattr(server, "MAX_CONNECTIONS", 3)
    assert closing(table.client(link)).code == people.FULL


RELEASED = threading.Event()


class Stuck:
    def act(self, view):
        RELEASED.wait(PATIENCE)
        raise ValueError(f"I hold {view.hand}")


def test_a_slow_or_failing_agent_holds_up_only_its_own_table(serve, caplog):
    RELEASED.clear()
    table = serve(agents=[Stuck(), "heuristic"], first_seat=1, seed=0)
    stuck, other = table.client(), table.client()
    stuck.send("ready", after=0)
    while "question" in (frame := stuck.next("frame")["frame"]):
        stuck.answer(frame["question"])
    other.play_on(other.deal(setup=setup_of(other, opponents=[1])))
    assert "I hold" not in caplog.text
    RELEASED.set()
    assert "An agent failed" in stuck.next("stopped")["reason"]
    assert "I hold" in caplog.text and "I hold" not in "".join(stuck.received)
    assert stuck.deal(setup={"preset": "simple", "options": {}, "opponents": [1]})


def test_a_program_plays_game_after_game_and_hears_each_result(serve, tmp_path):
    (bot := tmp_path / "bot.py").write_text(
        "import json, sys\n"
        "for message in map(json.loads, sys.stdin):\n"
        "    if message['type'] == 'act': print(message['legal_actions'][0], flush=True)\n"
        "    if message['type'] == 'end': open(sys.argv[1], 'a').write(f\"{message['places']}\\n\")"
    )
    (heard := tmp_path / "heard").touch()
    entrant = Entrant.of(f"exec:{sys.executable} {bot} {heard}")
    client = serve(Rules(hand_size=2), [entrant]).client()
    for _ in range(2):
        client.play_on(client.deal())
    wait_for(lambda: heard.read_text().count("\n") == 2)
    entrant.close()
    lines = heard.read_text().splitlines()
    assert [sorted(json.loads(line)) for line in lines] == [[1, 2], [1, 2]]


def test_a_connection_sends_small_messages_at_once():
    with (
        listen("127.0.0.1", 0) as listener,
        socket.create_connection(listener.getsockname()),
        listener.accept()[0] as connection,
    ):
        assert connection.getsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY)


def test_a_port_in_use_is_explained():
    with listen("127.0.0.1", 0) as taken, pytest.raises(UnoError, match="Give another --port"):
        listen("127.0.0.1", taken.getsockname()[1])


@pytest.mark.skipif(not hasattr(signal, "SIGKILL"), reason="This system has no SIGKILL.")
def test_after_kill_9_every_saved_record_opens(tmp_path):
    flags = ["--web", "--no-browser", "--port=0", "--against=random", "--hint=none", "--seed=1"]
    command = [sys.executable, "-m", "uno_env", "play", *flags, "--record", tmp_path]
    with (
        subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as child,
        ExitStack() as stack,
    ):
        stack.callback(child.kill)
        port = re.fullmatch(r"Play at http://127\.0\.0\.1:(\d+)/\n", child.stdout.readline())[1]
        table = Server(["/"], port, tmp_path, stack)
        clients = [table.client() for _ in range(8)]
        questions = [client.deal() for client in clients]
        # The kill comes in the middle of play, once the games have begun to reach the disk.
        while len(table.records()) < 8:
            for index, client in enumerate(clients):
                client.answer(questions[index])
                questions[index] = client.question() or client.deal()
        for client, question in zip(clients, questions, strict=True):
            client.answer(question)
        child.kill()
    assert child.returncode == -signal.SIGKILL and len(table.records()) >= 8
    for path in table.records():
        own = {index for index, move in enumerate(Record.load(path).moves) if move.seat == 0}
        assert own <= {move.move for move in PlayLog.load(log_beside(path)).moves}
