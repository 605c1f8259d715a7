"""The rules in force, as numbers. The fields are frozen: a later option or value sets no flag."""

from uno_env._support.settings import settings_of
from uno_env.encodings.layout import Field, Fields, Floats
from uno_env.engine import state as engine
from uno_env.engine.compiler.jit import compiled
from uno_env.engine.faces import faces_of
from uno_env.engine.sets import size_of
from uno_env.engine.state import State
from uno_env.rules import Rules

RULES_FIELD = Field(
    "rules",
    (26,),
    "Flags for `last_left`, a match, `lowest`, `teams`, no `voluntary_draw`, `forced`, "
    "`draw_until_playable`, `flip`, +4 `free`, +4 `enforced`, `no_playable`, `anyone`, stacking "
    "of +2, of +4, `mixed`, `multi_play`, an UNO call, `strict`, `seven_zero`, `jump_in`, "
    "`swap_hands`, `shuffle_hands`; then `blank_cards` / 4, `bluff_penalty` / 10, "
    "`challenge_penalty` / 10 and `target_score` / 1000, each capped at 1",
)
MORE_RULES_FIELD = Field(
    "more_rules",
    (9,),
    "Flags for `at_least`, `never`, a limit on the `last_card`, one of `number`, an `opening` of "
    "`number`, a two-sided deck; then the deck's colours / 4, 10 / `mercy` and "
    "`hand_size` / 20, each capped at 1",
)

_COLLECT, _NO_PLAYABLE, _STACK_DRAW_TWO, _CATCH = (
    settings_of(Rules)[option].choices.index(value)
    for option, value in [
        ("scoring", "collect"),
        ("draw_four_test", "no_playable"),
        ("stacking", "draw_two"),
        ("uno_call", "catch"),
    ]
)


@compiled
def _flag(field: Floats, index: int, holds: bool) -> None:
    # Without the branch, LLVM packs the flags with an instruction that stalls some AMD processors.
    if holds:
        field[index] = 1


@compiled
def write_rules(state: State, out: Fields) -> None:
    """Fill `out.rules`, which holds zeros."""
    rules, field = state.rules, out.rules
    stacks_draw_fours = (rules.stacking == engine.STACK_SAME) | (
        rules.stacking == engine.STACK_MIXED
    )
    _flag(field, 0, rules.ending == engine.LAST_LEFT)
    _flag(field, 1, (rules.scoring == _COLLECT) | (rules.scoring == engine.LOWEST))
    _flag(field, 2, rules.scoring == engine.LOWEST)
    _flag(field, 3, rules.teams)
    _flag(field, 4, not rules.voluntary_draw)
    _flag(field, 5, rules.drawn_card == engine.FORCED)
    _flag(field, 6, rules.draw_until_playable)
    _flag(field, 7, rules.reshuffle == engine.TURN_OVER)
    _flag(field, 8, rules.draw_four == engine.FREE)
    _flag(field, 9, rules.draw_four == engine.ENFORCED)
    _flag(field, 10, rules.draw_four_test == _NO_PLAYABLE)
    _flag(field, 11, rules.challenger == engine.ANYONE)
    _flag(field, 12, (rules.stacking == _STACK_DRAW_TWO) | stacks_draw_fours)
    _flag(field, 13, stacks_draw_fours)
    _flag(field, 14, rules.stacking == engine.STACK_MIXED)
    _flag(field, 15, rules.multi_play)
    _flag(field, 16, (rules.uno_call == _CATCH) | (rules.uno_call == engine.STRICT))
    _flag(field, 17, rules.uno_call == engine.STRICT)
    _flag(field, 18, rules.seven_zero)
    _flag(field, 19, rules.jump_in)
    _flag(field, 20, rules.blank_effect == engine.SWAP_HANDS)
    _flag(field, 21, rules.blank_effect == engine.SHUFFLE_HANDS)
    field[22] = rules.blank_cards * 0.25
    field[23] = min(rules.bluff_penalty * 0.1, 1.0)
    field[24] = min(rules.challenge_penalty * 0.1, 1.0)
    field[25] = min(rules.target_score * 0.001, 1.0)


@compiled
def write_more_rules(state: State, out: Fields) -> None:
    """Fill `out.more_rules`, which holds zeros."""
    rules, field = state.rules, out.more_rules
    _flag(field, 0, rules.stacking == engine.STACK_AT_LEAST)
    _flag(field, 1, rules.reshuffle == engine.NEVER)
    _flag(field, 2, rules.last_card != engine.ANY_LAST_CARD)
    _flag(field, 3, rules.last_card == engine.NUMBER_LAST_CARD)
    _flag(field, 4, rules.opening == engine.OPEN_ON_NUMBER)
    _flag(field, 5, faces_of(state).is_two_sided)
    field[6] = size_of(state.colors) * 0.25
    field[7] = min(10 / rules.mercy, 1.0) if rules.mercy else 0.0
    field[8] = min(rules.hand_size * 0.05, 1.0)
