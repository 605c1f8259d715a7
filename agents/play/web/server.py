"""The web server: who may connect, and how many.

There are three addresses, and a WebSocket at `socket` under each of the first two.

| address | gives |
|---|---|
| `/` | the page, whose socket opens a new room for one person |
| `/seat/TOKEN` | the page, whose socket returns to that person's room |
| `/seat/TOKEN/replay` | the room's last game, as that person saw it |
"""

import asyncio
import logging
import secrets
import socket
import sys
import tempfile
import threading
import time
import webbrowser
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

import click
import uvicorn
from starlette.applications import Starlette
from starlette.middleware import Middleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket, WebSocketDisconnect

from uno_env._support import checks
from uno_env._support.files import errors_prefixed_with, parse_json
from uno_env.agents.play.table.page import build_page
from uno_env.agents.play.web.addresses import SameSiteOnly, is_loopback, listen, url_of
from uno_env.agents.play.web.room import CLOSED, FULL, Connection, Person, Room
from uno_env.agents.play.web.setup import ServerOptions
from uno_env.agents.play.web.worker import Worker
from uno_env.errors import UnoError, printable
from uno_env.game.game import Game

MAX_ROOMS = 200
MAX_CONNECTIONS = 500
MAX_MESSAGE_BYTES = 4096
# When the server is full, a room that has been empty for this long gives way to a new one.
ROOM_KEPT_SECONDS = 600
# An agent in plain Python keeps the interpreter for this long at a time. The default is 5 ms.
_SWITCH_SECONDS = 0.0001

_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}
_UNKNOWN_LINK = "This link leads to no table. The server may have been restarted."


class Lobby:
    """The rooms of one server.

    With `humans` there is one room, for that many people. Without, each visitor gets a room, but
    has to know `key` if there is one.
    """

    def __init__(self, options: ServerOptions, humans: int | None, key: str = "") -> None:
        self._options, self._is_open, self._key = options, humans is None, key
        self._rooms: list[Room] = []
        self._people: dict[str, Person] = {}
        self._connections = 0
        self._reviewer = Worker()  # Reviews are slow, so they take turns.
        self._page = build_page(
            __package__, "live", {"isOpen": self._is_open and not key}, ["setup.js"]
        )
        if humans is None:
            self.links = [f"/?key={key}" if key else "/"]
        else:
            self.links = [person.link for person in self._add_room(humans).people]

    def application(self, host: str) -> Starlette:
        routes = [
            Route("/", self._show_page),
            Route("/seat/{token}", self._show_page),
            Route("/seat/{token}/replay", self._show_replay),
            WebSocketRoute("/socket", self._talk),
            WebSocketRoute("/seat/{token}/socket", self._talk),
        ]
        guard = Middleware(SameSiteOnly, host=host)
        return Starlette(routes=routes, middleware=[guard], lifespan=self._lifespan)

    @asynccontextmanager
    async def _lifespan(self, _: Starlette) -> AsyncIterator[None]:
        yield
        self._reviewer.close()
        await asyncio.gather(*(room.close() for room in self._rooms))

    async def _show_page(self, _: Request) -> Response:
        return HTMLResponse(self._page, headers=_HEADERS)

    async def _show_replay(self, request: Request) -> Response:
        person = self._people.get(request.path_params["token"])
        if person is None or person.room.game is None:
            return PlainTextResponse(_UNKNOWN_LINK, 404, _HEADERS)
        try:
            page = await person.room.game.replay_page(person.seat, person.link, self._reviewer)
        except UnoError as error:
            return PlainTextResponse(str(error), 409, _HEADERS)
        return HTMLResponse(page, headers=_HEADERS)

    async def _talk(self, page: WebSocket) -> None:
        await page.accept()
        if self._connections >= MAX_CONNECTIONS:
            return await page.close(FULL, f"The server is full: it takes {MAX_CONNECTIONS} pages.")
        self._connections += 1
        try:
            person = await self._admit(page)
        except UnoError as error:
            await page.close(CLOSED, str(error))
        else:
            await _converse(page, person)
        finally:
            self._connections -= 1

    async def _admit(self, page: WebSocket) -> Person:
        if "token" in page.path_params:
            if person := self._people.get(page.path_params["token"]):
                return person
            raise UnoError(_UNKNOWN_LINK)
        key = page.query_params.get("key", "")
        if not self._is_open or not secrets.compare_digest(key.encode(), self._key.encode()):
            raise UnoError("Open the link that the server printed for you.")
        while len(self._rooms) >= MAX_ROOMS:
            await self._remove_idle_room()
        return self._add_room(1).people[0]

    def _add_room(self, people: int) -> Room:
        self._rooms.append(room := Room(self._options, people))
        self._people |= {person.token: person for person in room.people}
        return room

    async def _remove_idle_room(self) -> None:
        long_ago = time.monotonic() - ROOM_KEPT_SECONDS
        idle = [
            room
            for room in self._rooms
            if room.is_empty and (room.game is None or room.last_visit < long_ago)
        ]
        if not idle:
            raise UnoError(f"The server is full: it takes {MAX_ROOMS} tables. Try again later.")
        self._rooms.remove(room := min(idle, key=lambda room: room.last_visit))
        for person in room.people:
            del self._people[person.token]
        await room.close()


async def _converse(page: WebSocket, person: Person) -> None:
    connection = Connection()
    person.room.join(person, connection)
    writing = asyncio.create_task(_write(page, connection))
    try:
        while (received := await page.receive())["type"] == "websocket.receive":
            try:
                if not isinstance(message := parse_json(received.get("text") or ""), dict):
                    raise UnoError("A message is a JSON object.")
                await person.room.receive(person, message)
            except UnoError as error:
                connection.send({"type": "refused", "reason": str(error)})
            # A page that floods the server must still let the other tables have their turn.
            await asyncio.sleep(0)
    finally:
        writing.cancel()
        person.room.leave(person, connection)


async def _write(page: WebSocket, connection: Connection) -> None:
    with suppress(WebSocketDisconnect, RuntimeError):  # The page has gone.
        while isinstance(message := await connection.outgoing.get(), str):
            await page.send_text(message)
        await page.close(message)


def make_server(lobby: Lobby, host: str) -> uvicorn.Server:
    config = uvicorn.Config(
        lobby.application(host),
        log_level=logging.ERROR,
        access_log=False,  # It would print the secret links.
        proxy_headers=False,
        limit_concurrency=2 * MAX_CONNECTIONS,
        ws="websockets-sansio",
        ws_max_size=MAX_MESSAGE_BYTES,
        ws_per_message_deflate=False,
        timeout_graceful_shutdown=2,
    )
    return uvicorn.Server(config)


def serve(
    options: ServerOptions,
    humans: int | None,
    host: str | None,
    port: int | None,
    *,
    opens_browser: bool,
) -> None:
    """Print the links, and serve until a signal arrives."""
    host = "127.0.0.1" if host is None else host
    port = None if port is None else checks.whole_number("--port", port, 0, 65535)
    with listen(host, port) as listener:
        _prepare_folder(options)
        # A first use compiles the engine. A page would look dead if that came with its first deal.
        game = Game(options.first_setup.rules)
        game.step(game.view(game.current_player).legal_actions[0])
        lobby = Lobby(options, humans, "" if is_loopback(listener) else secrets.token_urlsafe(18))
        links = [url_of(listener, host) + link for link in lobby.links]
        _greet(options, links, listener, is_personal=humans is not None)
        if opens_browser:
            # Some browsers don't return until they are closed.
            threading.Thread(target=webbrowser.open, args=links[:1], daemon=True).start()
        sys.setswitchinterval(_SWITCH_SECONDS)
        make_server(lobby, host).run([listener])


def _prepare_folder(options: ServerOptions) -> None:
    if options.folder.exists() and not options.folder.is_dir():
        raise UnoError(f"{options.folder}: With --web, --record needs a folder, not a file.")
    with errors_prefixed_with(f"{options.folder} (--record)"):
        options.folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=options.folder).close()


def _greet(
    options: ServerOptions, links: list[str], listener: socket.socket, *, is_personal: bool
) -> None:
    if is_personal:
        click.echo("Give each person their own link. Whoever has a link sees that hand.")
        for number, link in enumerate(links, 1):
            click.echo(f"  Person {number}: {link}")
    else:
        click.echo(f"Play at {links[0]}")
    if not is_loopback(listener):
        click.echo("Other machines can connect, and nothing is encrypted.")
    elif len(links) > 1:
        click.echo("These work on this machine only. For friends elsewhere, add --host 0.0.0.0.")
    click.echo(f"Games are saved in {printable(str(options.folder))}. Ctrl-C stops the server.")
