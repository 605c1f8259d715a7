"""Commands that we suggest can be pasted into the user's shell."""

import json
import os
import shlex
from types import SimpleNamespace

import pytest

from uno_env import Card, Rules
from uno_env.cli import flags, main
from uno_env.cli.flags import command_line, rule_arguments


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"runs\first", r"runs\first"),
        (r"C:\My runs\first", r'"C:\My runs\first"'),
        ("My runs\\", r'"My runs\\"'),
        ("search:simulations=10,seed=1", '"search:simulations=10,seed=1"'),
        ('exec:bot --name "A B"', r'"exec:bot --name \"A B\""'),
        ("it's", '"it\'s"'),
        ("", '""'),
    ],
)
def test_windows_gets_double_quotes(word, quoted, monkeypatch):
    monkeypatch.setattr(flags, "os", SimpleNamespace(name="nt"))
    assert command_line(["uno", "eval", word]) == f"uno eval {quoted}"


@pytest.mark.skipif(os.name == "nt", reason="shlex reads a POSIX shell's quotes")
@pytest.mark.parametrize(
    "rules",
    [
        Rules.preset("tiny"),
        Rules(deck="classic without yellow, 0, +4", last_card="number", reshuffle="never"),
        Rules(deck="r1 r1 g+2 wild +4", hand_size=1),
        Rules.preset("flip", mercy=20, opening="number"),
        Rules.preset("all_wild", new_cards=[Card("Big leap", wild=True, skip="all", points=0)]),
    ],
    ids=str,
)
def test_the_flags_of_a_rule_set_give_it_back(rules, capsys):
    typed = command_line(["rules", *rule_arguments(rules), "--json"])
    assert not main(shlex.split(typed))
    assert Rules.from_dict(json.loads(capsys.readouterr().out)) == rules
