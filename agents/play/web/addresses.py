"""Where the server listens, and the checks that keep other web sites away from it."""

import ipaddress
import socket
from collections.abc import Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send
from starlette.websockets import WebSocketClose

from uno_env.errors import UnoError, short_repr

USUAL_PORT = 8765


def listen(host: str, port: int | None, earlier: Sequence[int] = ()) -> socket.socket:
    """A listening socket. Without a port, it takes an earlier one, the usual one, or else any."""
    if not host:
        raise UnoError("--host is empty. Give an address, such as 127.0.0.1 or 0.0.0.0.")
    try:
        for wanted in [] if port else [*earlier, *[USUAL_PORT] * (port is None)]:
            with suppress(OSError):
                return _listener(host, wanted)
        return _listener(host, port or 0)
    except (OSError, TypeError, ValueError) as error:
        reason = str(getattr(error, "strerror", None) or error).partition(" (while")[0]
        raise UnoError(
            f"Can't listen on {short_repr(host)}, port {port or USUAL_PORT}: {reason}. "
            "Give another --port, or a --host that is an address of this machine."
        ) from None


def _listener(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # Connections inherit this. Without it, the second of two messages waits 40 ms for the first.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def is_loopback(listener: socket.socket) -> bool:
    return ipaddress.ip_address(listener.getsockname()[0]).is_loopback


def url_of(listener: socket.socket, host: str) -> str:
    address, port = listener.getsockname()[:2]
    name = socket.gethostname() if ipaddress.ip_address(address).is_unspecified else host
    return f"http://[{name}]:{port}" if ":" in name else f"http://{name}:{port}"


class SameSiteOnly:
    """Refuses a request that another web site made a browser send.

    Such a site either shows in `Origin`, or has pointed a name of its own at this machine, which
    shows in `Host`. A numeric address can't be repointed, so any is accepted.
    """

    def __init__(self, app: ASGIApp, host: str) -> None:
        machine = socket.gethostname().lower()
        self._app, self._names = app, {"localhost", host.lower(), machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan" or self._accepts(Headers(scope=scope)):
            await self._app(scope, receive, send)
        elif scope["type"] == "websocket":
            await WebSocketClose()(scope, receive, send)
        else:
            refusal = PlainTextResponse("Open the address that the server printed.", 403)
            await refusal(scope, receive, send)

    def _accepts(self, headers: Headers) -> bool:
        host = headers.get("host", "").lower()
        origin = headers.get("origin", f"http://{host}").lower()
        if origin not in (f"http://{host}", f"https://{host}"):
            return False
        try:
            name = urlsplit(f"//{host}").hostname or ""
            return name in self._names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False
