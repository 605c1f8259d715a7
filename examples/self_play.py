"""Self-play PPO in plain PyTorch, from every seat: python examples/self_play.py [ROUNDS]"""

import sys

import numpy as np
import torch
from torch import nn

from uno_env import BatchEnv, Rules, agents, seat_trajectories

ROUNDS = int(sys.argv[1]) if len(sys.argv) > 1 else 60
# An untrained player who may draw at will hardly ever ends a game.
RULES = Rules.preset("simple", voluntary_draw=False)
GAMES, STEPS, MINIBATCH, LAMBDA, CLIP = 512, 64, 1024, 0.8, 0.2

torch.manual_seed(0)
batch = BatchEnv(RULES, GAMES, seed=0, skip_forced=True)
inputs = batch.observation_shape[0]
# The outputs are a logit for each of the 82 actions, and the value.
network = nn.Sequential(
    nn.Linear(inputs, 128), nn.ReLU(), nn.Linear(128, 128), nn.ReLU(), nn.Linear(128, 83)
)
optimizer = torch.optim.Adam(network.parameters(), lr=2e-3)
schedule = torch.optim.lr_scheduler.LinearLR(optimizer, 1.0, 0.0, ROUNDS)


def judge(observations, masks):
    """Each action's log probability, and the value for the seat to act."""
    outputs = network(torch.as_tensor(observations))
    logits = outputs[:, :82].masked_fill(torch.as_tensor(masks) == 0, -50.0)
    return logits.log_softmax(1), outputs[:, 82]


@torch.no_grad()
def play(step):
    """The step that a rollout ends on, and its columns, each of steps × games."""
    rows = []
    for _ in range(STEPS):
        log_shares, values = judge(step.observation, step.action_mask)
        actions = (log_shares.exp() * torch.as_tensor(step.action_mask)).multinomial(1)
        seen = (step.observation, step.action_mask, actions, log_shares.gather(1, actions))
        seats, step = step.player, batch.step(actions[:, 0])
        rows.append((*seen, values, seats, step.rewards, step.terminated | step.truncated))
    return step, [np.stack(column) for column in zip(*rows, strict=True)]


def advantages_of(values, links):
    """GAE along each seat's own decisions: the next step is often somebody else's."""
    advantages, games = np.zeros_like(values), np.arange(GAMES)
    for now in reversed(range(STEPS)):
        later = links.next_step[now]
        ahead = np.where(later >= 0, values[later, games] + LAMBDA * advantages[later, games], 0)
        advantages[now] = links.complete[now] * (links.reward[now] + ahead - values[now])
    return advantages


def learn(observations, masks, actions, old_log_shares, advantages, returns):
    log_shares, values = judge(observations, masks)
    ratio = (log_shares.gather(1, actions) - old_log_shares).exp()[:, 0]
    advantages = (advantages - advantages.mean()) / (advantages.std() + 1e-8)
    gain = torch.min(ratio * advantages, ratio.clamp(1 - CLIP, 1 + CLIP) * advantages)
    entropy = -(log_shares.exp() * log_shares).sum(1)
    optimizer.zero_grad()
    (0.5 * (values - returns) ** 2 - gain - 0.01 * entropy).mean().backward()
    optimizer.step()


@torch.no_grad()
def self_play(observations, masks):
    return judge(observations, masks)[0]


player = agents.BatchAgent(self_play)
print("Before:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
step = batch.reset()
for _ in range(ROUNDS):
    step, (*seen, values, seats, rewards, dones) = play(step)
    links = seat_trajectories(seats, rewards, dones)
    advantages = advantages_of(values, links)
    columns = [torch.as_tensor(c).flatten(0, 1) for c in (*seen, advantages, values + advantages)]
    usable = torch.as_tensor(np.flatnonzero(links.complete))
    for rows in usable[torch.randperm(len(usable))].chunk(GAMES * STEPS // MINIBATCH):
        learn(*(column[rows] for column in columns))
    schedule.step()
print("After:", agents.evaluate(player, "random", rules=RULES, games=10_000, seed=1))
