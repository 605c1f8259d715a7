"""Count the copies between the processor and the stand-in GPU, in a process of its own."""

import json
import sys
from collections import Counter

import stand_in_gpu as gpu
from tiny_run import tiny_config

from uno_env.train.league.actor import DeviceActor
from uno_env.train.learner import Learner

UPDATES = 4  # SOAP fits its axes in one of them.


def copies(updates=UPDATES, **settings):
    sizes = {"games": 32, "rollout_size": 128, "batch_size": 43, "hand_size": 2, "depth": 0}
    learner = Learner(tiny_config(device=gpu.NAME, snapshot_every=100, **sizes, **settings))
    learner.improve()
    counts, marks = Counter(), []

    def counted(name, function):
        def call(*arguments):
            before, result = gpu.COPIES.total(), function(*arguments)
            counts[name] += gpu.COPIES.total() - before
            return result

        return call

    class CountedActor(DeviceActor):
        def ask(self, *arguments):
            counts["steps"] += 1
            choices, wait = counted("playing", super().ask)(*arguments)
            return choices, counted("playing", wait)

    def step(loss, step=learner.updater.step):
        step(loss)
        marks.append(gpu.COPIES.total())

    learner.collector._make_actor, learner.updater.step = CountedActor, step
    learner.collector._behaviour = counted("playing", learner.collector._behaviour)
    for _ in range(updates):
        marks.clear()
        counted("all", learner.improve)()
        counts["inside"] += marks[-1] - marks[0]
    return {
        "a step": counts["playing"] / counts["steps"],
        "an update": (counts["all"] - counts["playing"]) / updates,
        "between gradient steps": counts["inside"],
    }


if __name__ == "__main__":
    sys.stderr.write(json.dumps(copies(algorithm=sys.argv[1])))
