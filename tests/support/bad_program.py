"""Run as a script: a bot that fails in the way that its first argument names, at its second move.

Given a folder as well, it leaves a file there for its process, with the lines that it got.
"""

import json
import os
import subprocess
import sys
import time
from pathlib import Path

how, *marks = sys.argv[1:]
moves = 0


def mark(pid, text=""):
    for folder in marks:
        with Path(folder, str(pid)).open("a") as file:
            file.write(text)


def fail(answer):
    print("my last words", file=sys.stderr, flush=True)
    if how == "parent":
        mark(subprocess.Popen([sys.executable, "-c", "while True: pass"]).pid)
    while how in ("hang", "parent"):
        time.sleep(1)
    while how.startswith("flood"):
        stream = sys.stderr if how == "flood_errors" else sys.stdout
        stream.write({"flood_blank": "\n", "flood_lines": "hello\n"}.get(how, "x") * 4096)
    if how == "exit":
        sys.exit()
    if how == "crash":
        os.kill(os.getpid(), 9)
    if how == "mute":
        os.close(1)
        time.sleep(1000)
    wrong = {"illegal": "catch", "number": "60", "json": '{"move": "draw"}', "bytes": "\xff\0"}
    return {**wrong, "twice": f"{answer}\n{answer}"}[how]


mark(os.getpid())
for line in sys.stdin:
    mark(os.getpid(), line)
    if (message := json.loads(line))["type"] == "act":
        moves += 1
        answer = message["legal_actions"][0]
        if how == "sound":
            answer = [answer, json.dumps({"action": answer, "why": "é"}), f"\n {answer}\r"][
                moves % 3
            ]
        elif moves == 2:
            answer = fail(answer)
        os.write(1, f"{answer}\n".encode("latin-1"))
