"""A rule set explains each card that a player of the classic deck wouldn't know."""

from uno_env import Rules


def explained(deck):
    lines = (line.partition(": ") for line in Rules(deck=deck).describe().splitlines())
    return {name: effect for name, _, effect in lines if effect and "The deck" not in name}


def test_only_the_unusual_cards_of_a_deck_are_listed():
    assert explained("classic") == {}
    assert set(explained("flip")) == {"+1", "flip", "wild +2", "+5", "skip all", "wild draw color"}
    assert "wild roulette" not in explained("no_mercy without roulette")


def test_a_coloured_card_with_the_name_of_a_classic_wild_is_explained():
    assert explained("no_mercy")["+4"] == "The next player draws 4 cards and loses the turn."


def test_a_penalty_that_reverses_tells_that_it_can_come_back():
    assert explained("no_mercy")["wild reverse +4"].endswith("that is its own player.")
    assert "own player" not in explained("no_mercy")["wild +6"]
