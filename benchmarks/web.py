"""How quickly `uno play --web` answers many tables at once, on loopback.

Each table is a client that thinks for a moment, plays, and deals again when its game ends. A move
is timed from its sending until the table is back with that client, so the time includes the moves
of the agents in between. Two more tables play against slow agents: one sleeps, and one computes in
plain Python. The server is then killed, and every record is opened.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from websockets.asyncio.client import connect

from uno_env import Record

SLOW_AGENTS = """
import time

class Sleeper:
    def act(self, view):
        time.sleep(2)
        return view.legal_actions[0]

class Spinner:
    def act(self, view):
        end = time.monotonic() + 2
        while time.monotonic() < end:
            pass
        return view.legal_actions[0]
"""
WARM_UP_SECONDS = 5


async def play(
    address: str, setup: dict, think: float, waits: list[float], rng: random.Random
) -> None:
    async with connect(address, proxy=None) as socket:
        games, sent = 0, None
        await socket.send(json.dumps({"type": "ready", "after": games, "setup": setup}))
        async for text in socket:
            message = json.loads(text)
            if message["type"] in ("refused", "stopped"):
                raise RuntimeError(message["reason"])
            frame = message.get("frame", {})
            if not (frame.get("isOver") or "question" in frame):
                continue
            if sent is not None:
                waits.append(time.perf_counter() - sent)
            await asyncio.sleep(rng.uniform(0, 2 * think))
            if frame["isOver"]:
                games, sent = games + 1, None
                reply = {"type": "ready", "after": games}
            else:
                question, sent = frame["question"], time.perf_counter()
                action = question["choices"][0]["action"]
                reply = {"type": "move", "question": question["name"], "action": action}
            await socket.send(json.dumps(reply))


async def measure(address: str, given: argparse.Namespace, server: subprocess.Popen) -> list[list]:
    """The waits at the ordinary tables, and at the two with a slow agent."""
    waits: list[list[float]] = [[], []]

    def table(number: int, agent: int) -> asyncio.Task:
        options, opponents = {"players": given.players}, [agent] * (given.players - 1)
        setup = {"preset": given.rules, "options": options, "opponents": opponents}
        rng = random.Random(number)
        return asyncio.create_task(play(address, setup, given.think, waits[agent > 0], rng))

    tables = [table(0, 0)]
    while len(waits[0]) < 3 and not tables[0].done():  # The first moves may have to compile.
        await asyncio.sleep(0.1)
    tables += [table(number, 0) for number in range(1, given.tables)]
    tables += [table(-agent, agent) for agent in (1, 2)]
    await asyncio.sleep(WARM_UP_SECONDS)
    waits[0].clear()
    failed, _ = await asyncio.wait(tables, timeout=given.seconds, return_when="FIRST_EXCEPTION")
    for each in tables:
        each.cancel()
    server.kill()
    for each in failed:
        each.result()
    return waits


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tables", type=int, default=50)
    parser.add_argument("--players", type=int, default=4)
    parser.add_argument("--rules", default="official")
    parser.add_argument("--against", default="champion")
    parser.add_argument("--think", type=float, default=0.5, help="mean seconds before each move")
    parser.add_argument("--seconds", type=float, default=60)
    given = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        folder, slow = Path(name, "games"), Path(name, "slow.py")
        slow.write_text(SLOW_AGENTS)
        against = f"--against={given.against},{slow}:Sleeper,{slow}:Spinner"
        flags = ["--web", "--no-browser", "--port=0", against, f"--record={folder}"]
        command = [sys.executable, "-m", "uno_env", "play", *flags]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                address = server.stdout.readline().split()[-1].replace("http", "ws") + "socket"
                waits, slow_waits = asyncio.run(measure(address, given, server))
            finally:
                server.kill()
        games = [Record.load(path).replay() for path in folder.glob("*.json")]
    median, high, higher = 1000 * np.percentile(waits, [50, 95, 99])
    print(f"{given.tables} tables of {given.players} with {given.against}: {len(waits):,} moves")
    print(f"answered in {median:.1f} ms (median), {high:.1f} ms (95%), {higher:.1f} ms (99%)")
    print(f"at the tables with a slow agent: {np.median(slow_waits):.1f} s (median)")
    finished = sum(game.is_over for game in games)
    print(f"after kill -9, all {len(games)} records open; {finished} of the games are finished")


if __name__ == "__main__":
    main()
