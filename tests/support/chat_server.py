"""A stand-in for a server of OpenAI's chat API, on loopback, with every kind of mishap."""

import json
import random
import re
import threading
import zlib
from collections import Counter
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from itertools import cycle
from unittest import mock

KEY = "sk-secret-0123456789abcdef"
MISHAPS = ("429", "500", "null content", "cut off", "hang")
INPUT_TOKENS, OUTPUT_TOKENS = 500, 10


class ChatServer(ThreadingHTTPServer):
    """Its model picks a legal move by the prompt alone. It takes only the given `forms`.

    `mishap(number, prompt)` says what goes wrong with a request: one of `MISHAPS`, any status, a
    whole message, or None.
    """

    request_queue_size = 128

    def __init__(self, mishap, forms):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.mishap, self.forms = mishap, forms
        self.requests, self.tokens, self.mishaps = [], 0, Counter()
        self.lock, self.closed = threading.Lock(), threading.Event()


def at_random(rate, seed=0):
    """Mishaps for that share of the requests, but never three in a row for one prompt."""
    chance, in_a_row, kinds = random.Random(seed), Counter(), cycle(MISHAPS)

    def mishap(number, prompt):
        if chance.random() < rate and in_a_row[prompt] < 2:
            in_a_row[prompt] += 1
            return next(kinds)
        in_a_row[prompt] = 0

    return mishap


@contextmanager
def chat_server(mishap=lambda number, prompt: None, forms=("schema", "tool", "text")):
    """The server, with the environment set to reach it, and by no proxy."""
    server = ChatServer(mishap, forms)
    threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
    address = f"http://127.0.0.1:{server.server_port}/v1"
    variables = {"OPENAI_BASE_URL": address, "OPENAI_API_KEY": KEY, "no_proxy": "*"}
    try:
        with mock.patch.dict("os.environ", variables):
            yield server
    finally:
        server.closed.set()
        server.shutdown()
        server.server_close()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        server = self.server
        request = json.loads(self.rfile.read(int(self.headers["content-length"])))
        prompt = request["messages"][0]["content"]
        form = (
            "schema" if "response_format" in request else "tool" if "tools" in request else "text"
        )
        with server.lock:
            mishap = server.mishap(len(server.requests), prompt) if form in server.forms else "400"
            server.requests.append(request)
            server.mishaps[str(mishap)] += 1
        if mishap == "hang":
            server.closed.wait()
        elif str(mishap).isdecimal():
            self.send(int(mishap), {"error": f"No, {self.headers['authorization']}"})
        else:
            with server.lock:
                server.tokens += INPUT_TOKENS + OUTPUT_TOKENS
            usage = {"prompt_tokens": INPUT_TOKENS, "completion_tokens": OUTPUT_TOKENS}
            self.send(200, {"choices": [_choice(prompt, form, mishap)], "usage": usage})

    def send(self, status, body):
        content = json.dumps(body).encode()
        with suppress(ConnectionError):
            self.send_response(status)
            self.send_header("content-type", "application/json")
            self.send_header("content-length", str(len(content)))
            self.send_header("location", "/elsewhere")
            self.end_headers()
            self.wfile.write(content)

    def log_message(self, *_):
        pass


def _choice(prompt, form, mishap):
    moves = re.findall(r"^\d+\. (.+?)(?: \(.*)?$", prompt, re.MULTILINE)
    move = moves[zlib.crc32(prompt.partition("Choose one")[0].encode()) % (len(moves) - 1)]
    draft, answer = f"Move: {moves[-1]}", json.dumps({"move": move})
    if mishap == "cut off":
        return {"message": {"content": draft}, "finish_reason": "length"}
    if mishap:
        message = {"content": None} if mishap == "null content" else mishap
    elif form == "tool":
        message = {"content": None, "tool_calls": [{"function": {"arguments": answer}}]}
    else:
        message = {"content": answer if form == "schema" else f"Move: {move}"}
    thinking = {} if mishap else {"reasoning_content": draft}
    return {"message": message | thinking, "finish_reason": "stop"}
