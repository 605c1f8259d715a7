import pytest
from mini_game import MINI, OTHER_DECKS, every_history

from uno_env import Rules, UnoError
from uno_env.agents.exact import tree as trees
from uno_env.agents.exact.histories import estimate_histories
from uno_env.agents.exact.tree import Replayer, game_tree


def finite(deck, hand_size=2, **options):
    return Rules(deck=deck, hand_size=hand_size, reshuffle="never", **options)


@pytest.mark.parametrize(
    "rules",
    [
        MINI,
        finite("r1 r2 g1 g3 g4", hand_size=1, draw_until_playable=True, voluntary_draw=False),
        finite("r7 r7 r0 g0 g7", seven_zero=True, jump_in=True, uno_call="catch", clockwise=False),
        finite("r1 r1 g1 g1", blank_cards=1, blank_effect="shuffle_hands", multi_play=True),
        *OTHER_DECKS.values(),
    ],
    ids=["bluffs", "long draws", "swaps and calls", "shuffled hands", *OTHER_DECKS],
)
def test_the_tree_has_the_histories_and_information_states_of_a_plain_walk(rules):
    count, legal_by_state = 0, {}
    for count, history in enumerate(every_history(rules), 1):  # noqa: B007
        if not history.outcomes and len(legal := history.game.legal_actions()) > 1:
            view = history.game.view(history.game.current_player)
            assert legal_by_state.setdefault(view.information_state(), legal) == legal
    tree = game_tree(rules)
    assert (tree.histories, tree.information_states) == (count, len(legal_by_state))
    assert estimate_histories(rules) == pytest.approx(count, rel=0.1)
    replayer = Replayer(tree)
    assert legal_by_state == {
        replayer.view(node).information_state(): choices.actions[start:stop].tolist()
        for choices in tree.choices
        for node, start, stop in zip(
            choices.nodes, choices.starts, choices.starts[1:], strict=False
        )
    }


def test_the_named_games_keep_their_size():
    tree = game_tree("tiny")
    assert (tree.histories, tree.information_states) == (28_575, 3414)
    assert estimate_histories(Rules.preset("small")) == pytest.approx(2_400_793, rel=0.15)


@pytest.mark.parametrize(
    ("rules", "message"),
    [
        ("official", "go on for ever.*reshuffle=never"),
        (Rules.preset("tiny", players=3, hand_size=1), "two players, not 3"),
        (Rules.preset("tiny", scoring="collect"), "scoring=none"),
        (Rules(reshuffle="never"), r"over 10\^3\d histories.*take cards out.*lower hand_size"),
        (
            Rules.preset("small", voluntary_draw=True),
            "about [0-9,]{11,} hist.*voluntary_draw=false",
        ),
        ("flip", "all its 112 cards.*tiny or small"),
        (Rules.preset("no_mercy", reshuffle="never"), r"over 10\^3\d histories.*take cards out"),
        ("huge", "Unknown preset"),
    ],
)
def test_a_game_that_cannot_be_solved_is_refused_with_the_remedy(rules, message):
    with pytest.raises(UnoError, match=message):
        game_tree(rules)


def test_a_game_just_over_the_limit_is_refused_by_counting(monkeypatch):
    monkeypatch.setattr(trees, "MAX_HISTORIES", 25_000)
    with pytest.raises(UnoError, match="over 25,000 histories"):
        game_tree(Rules.preset("tiny", max_steps=999))
