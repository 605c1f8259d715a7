"""What a worker needs to make its learner, and how that reaches the workers on other machines."""

from pathlib import Path
from typing import NamedTuple

from uno_env._support.working_folder import returning_to_this_folder
from uno_env.agents.neural.weights_file import Tensors
from uno_env.train.config import TrainConfig
from uno_env.train.league.group import WorkerGroup
from uno_env.train.learner import Learner
from uno_env.train.networks.choice import starting_point
from uno_env.train.run.checkpoint import Checkpoint
from uno_env.train.run.trust import code_in, refuse_code

_MAY_BE_CODE = ("opponents", "partners", "teacher", "algorithm", "shaping", "network")


class Job(NamedTuple):
    """A run's config, with the weights of its `init` or the checkpoint that it goes on from."""

    config: TrainConfig
    weights: Tensors | None = None
    checkpoint: Checkpoint | None = None

    def learner(self, group: WorkerGroup) -> Learner:
        if self.checkpoint:
            return self.checkpoint.learner(self.config, group)
        return Learner(self.config, self.weights, group)

    def send(self, group: WorkerGroup) -> None:
        # Only the leader evaluates, and the weights of `init` are sent.
        settings = self.config.to_dict() | {"eval_against": "random", "init": None}
        group.from_leader([settings, self.checkpoint and self.checkpoint.header])
        group.gather(self.checkpoint.tensors if self.checkpoint else self.weights or {})

    @classmethod
    def receive(cls, group: WorkerGroup, own: TrainConfig | None, trust: bool) -> "Job":
        """The leader's job, with the code of this worker's `own` config, or else with `trust`."""
        (settings, header), tensors = group.from_leader(None), group.gather({})[0]
        if own:
            with returning_to_this_folder():
                own = starting_point(own)[0] if own.init in code_in(own) else own
            names = (*_MAY_BE_CODE, *["encoding"] * (own.network is not None))
            settings |= {name: getattr(own, name) for name in names}
        config = TrainConfig.from_dict(settings)
        if not (own or trust):
            refuse_code(config)
        if header:
            return cls(
                config, checkpoint=Checkpoint(Path("The leader's checkpoint"), tensors, header)
            )
        return cls(config, tensors or None)
