import os
import socket
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from uno_env import UnoError
from uno_env.train.league.group import WorkerGroup, WorkerLostError
from uno_env.train.league.links import Invitation, admit, join


@pytest.fixture
def groups():
    """Three workers, who join out of order, after somebody who lacks the key."""
    with socket.create_server(("127.0.0.1", 0)) as server:
        invitation = Invitation.to(server, "127.0.0.1")
        stranger = join(invitation._replace(key="guess"), 1)
        others = [WorkerGroup(rank, 3, links=[join(invitation, rank)]) for rank in (2, 1)]
        leader = WorkerGroup(0, 3, links=admit(server, invitation.key, 3, lambda: None))
    with stranger, pytest.raises(EOFError):
        stranger.recv_bytes()
    return [leader, *others[::-1]]


def on_each(groups, function):
    with ThreadPoolExecutor(len(groups)) as pool:
        return list(pool.map(function, groups))


def test_every_worker_gets_the_same_answers_in_the_order_of_the_ranks(groups):
    def talk(group):
        total = torch.full((1_000_000,), 1.0 + group.rank)
        group.add_up(total)
        copied = [torch.tensor(group.rank), torch.full((2, 2), group.rank, dtype=torch.bfloat16)]
        group.copy_from_leader([*copied, torch.empty(0)])
        gathered = group.gather({"mine": np.arange(group.rank)})
        return (
            total.unique().tolist(),
            [each.sum().item() for each in copied],
            group.numbers(10 * group.rank),
            [each["mine"].tolist() for each in gathered],
            group.from_leader({"rank": np.int8(group.rank)}),
        )

    assert on_each(groups, talk) == [([6], [0, 0], [0, 10, 20], [[], [0], [0, 1]], {"rank": 0})] * 3


def test_a_failure_is_named_by_its_cause(groups):
    leader, second, third = groups
    second.links[0].send_bytes(b"7")
    third.links[0].send_bytes(b"7")
    with pytest.raises(UnoError, match="out of step"):
        leader.add_up(torch.zeros(4))
    second.links[0].close()
    with pytest.raises(WorkerLostError):
        leader.numbers(0)
    with pytest.raises(UnoError, match=r"can't exchange their data: .*handle is closed"):
        second.numbers(0)


@pytest.mark.skipif(sys.platform == "win32", reason="writes to a descriptor")
def test_a_worker_that_ends_in_the_middle_of_a_message_is_lost(groups):
    with groups[1].links[0] as link:
        os.write(link.fileno(), (100).to_bytes(4) + b"cut")
    with pytest.raises(WorkerLostError):
        groups[0].numbers(0)
