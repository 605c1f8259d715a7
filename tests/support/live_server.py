"""The server of `uno play --web` in a thread, on loopback, and a client for it."""

import http.client
import json
import select
import socket
import threading
import time
from contextlib import ExitStack, contextmanager, suppress

import pytest

from uno_env import Rules
from uno_env.agents.arena.entrants import Entrant

pytest.importorskip("uvicorn", reason="The server is in the web extra.")

from websockets.sync.client import connect

from uno_env.agents.play.web.addresses import listen
from uno_env.agents.play.web.server import Lobby, make_server
from uno_env.agents.play.web.setup import ServerOptions, Setup
from uno_env.agents.play.web.store import TableStore, command_folder, ports_in

PATIENCE = 300  # seconds, enough for a first compilation on a busy machine


def wait_for(find):
    """The first true result of a function."""
    give_up = time.monotonic() + PATIENCE
    while not (found := find()):
        assert time.monotonic() < give_up
        time.sleep(0.02)
    return found


def get(table, path, **headers):
    connection = http.client.HTTPConnection(table.origin.removeprefix("http://"), timeout=PATIENCE)
    connection.request("GET", path, headers=headers)
    response = connection.getresponse()
    return response.status, response.read().decode()


class Server:
    def __init__(self, links, port, folder, stack):
        self.origin, self.folder, self._stack = f"http://127.0.0.1:{port}", folder, stack
        self.links = links

    def client(self, link=None, **options):
        path, _, query = (link or self.links[0]).partition("?")
        address = f"ws{self.origin[4:]}{path.rstrip('/')}/socket?{query}"
        return Client(self._stack.enter_context(connect(address, proxy=None, **options)))

    def records(self):
        return sorted(self.folder.glob("*.json"))


class Client:
    def __init__(self, socket):
        self.socket, self.received, self._games = socket, [], 0

    def send(self, kind, **message):
        self.socket.send(json.dumps({"type": kind, **message}))

    def next(self, *kinds):
        """The next message of one of these kinds."""
        while True:
            self.received.append(self.socket.recv(PATIENCE))
            if (message := json.loads(self.received[-1]))["type"] == "game":
                self._games = message["number"]
            if message["type"] in kinds:
                return message

    def room_where(self, holds):
        """The next news of the room whose list of people passes a test."""
        while not holds((room := self.next("room"))["people"]):
            pass
        return room

    def question(self):
        """The next question, or None when the game is over."""
        while True:
            frame = self.next("frame")["frame"]
            if frame["isOver"] or "question" in frame:
                return frame.get("question")

    def deal(self, **message):
        self.send("ready", after=self._games, **message)
        return self.question()

    def answer(self, question, action=None, **more):
        action = action or question["choices"][0]["action"]
        self.send("move", question=question["name"], action=action, **more)

    def play_on(self, question):
        while question:
            self.answer(question)
            question = self.question()


@contextmanager
def serving(folder, rules="official", agents=("heuristic",), humans=None, key="", **options):
    rules = Rules.preset(rules) if isinstance(rules, str) else rules
    opponents = [index % len(agents) for index in range(rules.players - (humans or 1))]
    options = {"hints": None, "first_seat": 0, "seed": 1, "blind": False, **options}
    options["hints"] = options["hints"] and Entrant.of(options["hints"])
    folder.mkdir(exist_ok=True)
    entrants = list(map(Entrant.of, agents))
    options = ServerOptions(Setup(rules, opponents), entrants, folder=folder, **options)
    command = command_folder(options, humans, "127.0.0.1")
    with listen("127.0.0.1", 0, ports_in(command)) as listener:
        lobby = Lobby(options, humans, TableStore(command, listener.getsockname()[1]), key)
        server = make_server(lobby, "127.0.0.1")
        thread = threading.Thread(target=server.run, args=[[listener]])
        thread.start()
        try:
            with ExitStack() as clients:
                yield Server(lobby.links, listener.getsockname()[1], folder, clients)
        finally:
            server.should_exit = True
            thread.join()


@contextmanager
def droppable_line(server):
    """Another origin for a server, and a function that makes its open connections fall silent."""
    peers, silent, is_done = {}, [], threading.Event()

    def pass_on(end):
        with suppress(OSError):
            if data := end.recv(2**16):
                return peers[end].sendall(data)
            peers[end].shutdown(socket.SHUT_WR)
        silent.append(end)

    def relay():
        while not is_done.is_set():
            for end in select.select([listener, *peers.keys() - silent], [], [], 0.02)[0]:
                if end is listener:
                    near, far = end.accept()[0], socket.create_connection(("127.0.0.1", port))
                    peers.update({near: ends.enter_context(far), far: ends.enter_context(near)})
                elif end not in silent:
                    pass_on(end)

    port = int(server.origin.rpartition(":")[2])
    with listen("127.0.0.1", 0) as listener, ExitStack() as ends:
        (thread := threading.Thread(target=relay)).start()
        try:
            yield f"http://127.0.0.1:{listener.getsockname()[1]}", lambda: silent.extend(peers)
        finally:
            is_done.set()
            thread.join()


@pytest.fixture
def serve(tmp_path):
    """Starts a server that lasts until the test ends. It takes the arguments of `serving`."""
    with ExitStack() as servers:
        yield lambda *given, **options: servers.enter_context(
            serving(tmp_path / "games", *given, **options)
        )
