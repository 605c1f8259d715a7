"""Evaluate `llm:` against a stand-in server that keeps failing, and against a sound one.

python benchmarks/language_models.py
"""

import dataclasses
import sys
from pathlib import Path

from uno_env import agents

sys.path.insert(0, str(Path(__file__).parents[1] / "tests" / "support"))
from chat_server import at_random, chat_server

results = []
for rate in (0, 0.2):
    with chat_server(at_random(rate)) as server:
        result = agents.evaluate("llm:stand-in:timeout=5", "random", games=200, workers=32)
    print(result, result.counters, f"The server's mishaps: {dict(server.mishaps)}", sep="\n")
    # A cut-off or empty reply is paid for too.
    alike = {key: result.counters[key] for key in ("moves", "retries", "forfeits")}
    results.append(dataclasses.replace(result, counters=alike))
if results[0] != results[1]:
    sys.exit("The results differ.")
print("The results are the same.")
