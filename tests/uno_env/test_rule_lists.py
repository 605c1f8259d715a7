"""Rules and cards come from files and short texts, in the same way for every command."""

import json
import shlex
from pathlib import Path

import pytest

from uno_env import Card, Rules, UnoError
from uno_env.cli import main
from uno_env.rule_lists import read_rules, rule_sets, rule_tables, titles_of, with_files_beside

STORM = Card("storm", wild=True, copies=4, draw=1, target="others")
STORMY = Rules.preset("simple", players=3, mercy=20, new_cards=[STORM])
CARD = '[[new_cards]]\nname = "storm"\nwild = true\ncopies = 4\ndraw = 1\ntarget = "others"\n'
FILE = f'preset = "simple"\nplayers = 3\nmercy = 20\n{CARD}'


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("storm.toml").write_text(FILE)
    Path("cards.toml").write_text(CARD)


def printed(command, capsys):
    assert not main(["rules", *shlex.split(command), "--json"])
    return Rules.from_dict(json.loads(capsys.readouterr().out))


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize("name", ["a, b.toml", "A.TOML", "bare", "a.json"])
def test_a_file_gives_its_rules_however_it_was_saved(name, encoding):
    text = json.dumps(STORMY.to_dict()) if name.endswith("json") else FILE.replace("true", "True")
    Path(name).write_text(text, encoding, newline="\r\n")
    assert rule_sets(rule_tables(name), {}) == (read_rules(name, {}),) == (STORMY,)


def test_options_change_a_file_as_they_do_a_preset(capsys):
    changed = Rules.preset("simple", players=2, mercy=9, opening="number", new_cards=[STORM])
    assert printed("storm.toml --players 2 --mercy 9 --opening number", capsys) == changed
    assert printed("storm.toml --new-cards none", capsys).new_cards == ()
    listed = rule_sets(rule_tables("flip, storm.toml"), {"players": "2,4"})
    assert [(each.deck, each.players) for each in listed] == [
        (deck, players) for deck in ("flip", "classic") for players in (2, 4)
    ]
    (own,) = rule_sets(rule_tables([{"preset": "storm.toml", "mercy": 9}]), {"mercy": 12})
    assert (own.players, own.mercy) == (3, 9)


@pytest.mark.parametrize(
    "typed",
    [
        "cards.toml --new-cards 'big leap:skip=all'",
        "'storm:wild=yes:copies=4:draw=1:target=others, big leap:skip=all'",
        shlex.quote(json.dumps([STORM.to_dict(), {"name": "big leap", "skip": "all"}])),
    ],
)
def test_new_cards_are_a_file_a_short_text_or_json(typed, capsys):
    assert printed(f"--new-cards {typed}", capsys).new_cards == (
        STORM,
        Card("big leap", skip="all"),
    )


def test_a_file_of_cards_needs_no_suffix():
    Path("mine").write_text(CARD)
    assert read_rules(None, {"new_cards": "mine"}).new_cards == (STORM,)


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("name", ["my deck.txt", "bare"])
def test_a_deck_may_be_a_file(name, encoding, capsys):
    Path(name).write_text("2x red 1-9\n4 comodín  # as in old.txt", encoding, newline="\r\n")
    expected = Rules(deck="2x red 1-9, 4x wild")
    assert printed(f"--deck '{name}'", capsys) == expected
    assert read_rules(None, {"deck": "2x red 1-9, 4x wild  # as in old.txt"}) == expected


def test_a_decks_file_is_named_in_a_message_and_hides_no_edition():
    Path("bad.txt").write_text("red 1, rde 2")
    Path("classic").write_text("red 1")
    assert read_rules(None, {"deck": "classic"}) == Rules()
    for name, message in [("bad.txt", "Unknown card 'rde 2'"), ("lost.txt", "No such file")]:
        with pytest.raises(UnoError, match=f"{name}: {message}"):
            read_rules(None, {"deck": name})


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("mercy = -1", "bad.toml: mercy must be"),
        ("steps = 5", "bad.toml: Unknown rule option 'steps'"),
        ('preset = "storm.toml"', "bad.toml: Unknown preset"),
        ('[[new_cards]]\nname = "zap"\ndraw = 1\nskip = 1', "bad.toml: The card 'zap': A penalty"),
    ],
)
def test_a_mistake_in_a_file_names_the_file(content, message):
    Path("bad.toml").write_text(content)
    with pytest.raises(UnoError, match=message):
        read_rules("bad.toml", {})


@pytest.mark.parametrize("typed", ["zap:skip", "skip=1", "zap:skip=1:wild", "zap:name=x"])
def test_a_card_that_is_half_written_is_refused(typed):
    with pytest.raises(UnoError, match="is written like"):
        read_rules(None, {"new_cards": typed})


def test_a_config_finds_the_files_in_its_own_folder(tmp_path):
    config = {
        "rules": "flip,storm.toml",
        "out": "storm.toml",
        "grid": {"new_cards": ["cards.toml"]},
    }
    assert with_files_beside(config, tmp_path) == {
        "rules": f"flip,{tmp_path / 'storm.toml'}",
        "out": "storm.toml",
        "grid": {"new_cards": [str(tmp_path / "cards.toml")]},
    }


def test_titles_give_a_cards_fields_only_where_its_name_is_not_enough():
    weak, strong = (Rules(new_cards=[Card("zap", draw=count)]) for count in (1, 3))
    assert list(titles_of([STORMY, weak, strong]).values()) == [
        "simple, players=3, new_cards=storm, mercy=20",
        "official, players=2, new_cards=zap:draw=1",
        "official, players=2, new_cards=zap:draw=3",
    ]


def test_a_file_of_cards_may_have_a_table_for_each_name():
    Path("named.toml").write_text(CARD.replace('[[new_cards]]\nname = "storm"', "[storm]"))
    assert read_rules(None, {"new_cards": "named.toml"}).new_cards == (STORM,)


@pytest.mark.parametrize(
    ("name", "message"),
    [("storm.toml", "a file of rules. Give it to --rules"), ("cards.csv", "isn't valid TOML")],
)
def test_another_kind_of_file_is_not_taken_for_cards(name, message):
    Path("cards.csv").write_text("name,skip\nleap,2\n")
    with pytest.raises(UnoError, match=f"{name}: .*{message}"):
        read_rules(None, {"new_cards": name})
