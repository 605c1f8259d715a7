"""The rules in force, as numbers. Frozen: a new option needs a new version of the encodings."""

from uno_env.encodings.layout import Field, Fields
from uno_env.engine import state as engine
from uno_env.engine.jit import compiled
from uno_env.engine.state import State

RULES_FIELD = Field(
    "rules",
    (26,),
    "Flags for `last_left`, a match, `lowest`, `teams`, no `voluntary_draw`, `forced`, "
    "`draw_until_playable`, `flip`, +4 `free`, +4 `enforced`, `no_playable`, `anyone`, stacking "
    "of +2, of +4, `mixed`, `multi_play`, an UNO call, `strict`, `seven_zero`, `jump_in`, "
    "`swap_hands`, `shuffle_hands`; then `blank_cards` / 4, `bluff_penalty` / 10, "
    "`challenge_penalty` / 10 and `target_score` / 1000, each capped at 1",
)


@compiled
def write_rules(state: State, out: Fields) -> None:
    rules = state.rules
    flags = (
        rules.ending == engine.LAST_LEFT,
        rules.scoring != engine.SINGLE_ROUND,
        rules.scoring == engine.LOWEST,
        rules.teams,
        not rules.voluntary_draw,
        rules.drawn_card == engine.FORCED,
        rules.draw_until_playable,
        rules.reshuffle == engine.FLIP,
        rules.draw_four == engine.FREE,
        rules.draw_four == engine.ENFORCED,
        rules.draw_four_test != engine.NO_COLOR,
        rules.challenger == engine.ANYONE,
        rules.stacking != engine.STACK_OFF,
        rules.stacking >= engine.STACK_SAME,
        rules.stacking == engine.STACK_MIXED,
        rules.multi_play,
        rules.uno_call != engine.AUTOMATIC,
        rules.uno_call == engine.STRICT,
        rules.seven_zero,
        rules.jump_in,
        rules.blank_effect == engine.SWAP_HANDS,
        rules.blank_effect == engine.SHUFFLE_HANDS,
    )
    for index in range(len(flags)):
        out.rules[index] = flags[index]
    out.rules[-4] = rules.blank_cards * 0.25
    out.rules[-3] = min(rules.bluff_penalty * 0.1, 1.0)
    out.rules[-2] = min(rules.challenge_penalty * 0.1, 1.0)
    out.rules[-1] = min(rules.target_score * 0.001, 1.0)
