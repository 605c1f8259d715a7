"""What holds for every environment alike."""

import copy
import multiprocessing
import pickle
import random
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pytest
from any_deck import DECKS
from drivers import (
    DRIVERS,
    Batch,
    StableBaselines,
    choose,
    hand_and_table,
    mask_of,
    play_beside_a_game,
    play_out,
)
from positions import all_cards, full_deck
from random_play import REWARDS, random_rules

from uno_env import Game, IllegalActionError, Rules, UnoError
from uno_env.agents import AgentError
from uno_env.agents.arena.schedule import Schedule
from uno_env.rules import PRESETS

pytestmark = pytest.mark.filterwarnings("ignore:An illegal action forfeited")

every_driver = pytest.mark.parametrize("make", DRIVERS)
with_opponents = pytest.mark.parametrize("make", [d for d in DRIVERS if d.has_opponents])
batched = pytest.mark.parametrize("make", [d for d in DRIVERS if d.is_batched])
punishing = pytest.mark.parametrize("make", [d for d in DRIVERS if d is not Batch])

ENCODINGS = ["standard", "standard_no_rules", "planes", "history", hand_and_table]


@every_driver
@pytest.mark.parametrize("preset", PRESETS)
def test_each_preset_plays_as_a_game_with_the_same_seed(make, preset):
    rules = Rules.preset(preset, players=3, target_score=100)
    driver = make(rules)
    driver.reset(7)
    assert play_beside_a_game(driver, Game(rules, 7)) > 5


@every_driver
@pytest.mark.parametrize("deck", DECKS)
def test_each_deck_plays_as_a_game_with_the_same_seed_also_in_a_copy(make, deck):
    driver = make(DECKS[deck])
    driver.reset(7)
    assert len(driver.look()[2]) == len(DECKS[deck].actions)
    assert play_beside_a_game(through_shared_memory(driver), Game(DECKS[deck], 7)) > 1


@batched
@pytest.mark.parametrize("first", ["mercy", "all_wild", "flip"])
def test_in_a_batch_of_several_decks_each_game_has_its_own_ids(make, first):
    driver = make([DECKS[first], *DECKS.values()], 7)
    driver.reset(7)
    assert driver.masks.shape == (7, len(DECKS["flip"].actions))
    assert play_beside_a_game(driver, Game(DECKS[first], 7), "cards") > 1


@every_driver
def test_an_encoding_for_the_classic_deck_alone_is_refused_for_another(make):
    with pytest.raises(UnoError, match="Use the encoding 'cards'"):
        make(["official", "flip"] if make.is_batched else "flip", encoding="standard")


@with_opponents
@pytest.mark.parametrize("opponent", ["champion", "heuristic_v1"])
def test_an_opponent_for_the_classic_deck_alone_is_refused_before_play(make, opponent):
    with pytest.raises(UnoError, match="classic deck"):
        make(["official", "flip"] if make.is_batched else "flip", opponents=opponent)


@every_driver
def test_any_rules_reward_and_encoding_play_as_a_game_with_the_same_seed(make):
    rng = random.Random(0)
    for seed in range(10):
        rules = random_rules(rng, rng.randint(2, 5), hand_size=6, max_steps=rng.choice([30, 150]))
        encoding, reward, skip_forced = ENCODINGS[seed % 5], REWARDS[seed % 3], seed % 2 == 0
        driver = make(rules, encoding=encoding, reward=reward, skip_forced=skip_forced)
        driver.reset(seed)
        assert play_beside_a_game(driver, Game(rules, seed, reward=reward), encoding, skip_forced)


@punishing
@pytest.mark.parametrize("mode", ["forfeit", "penalty"])
def test_illegal_actions_are_punished_as_in_a_game(make, mode):
    rng = random.Random(1)
    for seed in range(5):
        rules = random_rules(rng, rng.randint(2, 4), hand_size=7, max_steps=80)
        driver = make(rules, illegal_action=mode, encoding=ENCODINGS[seed % 5])
        driver.reset(seed)
        assert play_beside_a_game(driver, Game(rules, seed), ENCODINGS[seed % 5], mistake=mode) >= 3
    for rules in (replace(each, max_steps=60) for each in DECKS.values()):
        driver = make(rules, illegal_action=mode)
        driver.reset(7)
        assert play_beside_a_game(driver, Game(rules, 7), mistake=mode) > 1


@every_driver
def test_all_deal_the_same_second_game(make):
    expected, driver = Batch(), make()
    for each in (expected, driver):
        each.reset(3)
    expected.env.reset()
    driver.env.reset()
    game = expected.game()
    while game.current_player != driver.game().current_player:
        game.step(choose(mask_of(game.legal_actions())))
    assert driver.game().hand(0) == game.hand(0) != Game(seed=3).hand(0)


@with_opponents
def test_the_seed_decides_seat_deal_and_opponents_and_global_chance_is_left_alone(make):
    def story(seed):
        driver.reset(seed)
        return play_out(driver)

    driver = make(players=4, opponents=["random", "uniform", "heuristic"])
    before = pickle.dumps((random.getstate(), np.random.get_state()))
    assert story(0) != story(1)
    assert story(0) == story(0)
    assert {story(seed)[0][0] for seed in range(16)} == {0, 1, 2, 3}
    assert pickle.dumps((random.getstate(), np.random.get_state())) == before


@every_driver
def test_an_illegal_action_names_the_legal_ones_and_changes_nothing(make):
    driver = make() if make is Batch else make(illegal_action="raise")
    driver.reset(0)
    untouched = copy.deepcopy(driver)
    with pytest.raises(IllegalActionError, match=r"'swap 9' \(81\) isn't legal .* Legal: '"):
        driver.act(81)
    assert play_out(driver) == play_out(untouched)


@every_driver
def test_what_is_not_an_action_is_refused_and_changes_nothing(make):
    driver = make()
    driver.reset(0)
    untouched = copy.deepcopy(driver)
    huge = [2**63, 2**64 + 60, 10**400, np.uint64(2**64 - 1), np.int64(2**32 + 60)]
    others = [60.0, np.float32(60), float("nan"), True, np.True_, None, "pink 5", b"<", {}]
    for action in [-1, np.int64(-1), 82, 128, 130, 150, *huge, *others, [60], np.array([60, 60])]:
        with pytest.raises(IllegalActionError, match="whole number"):
            driver.act(action)
    assert play_out(driver) == play_out(untouched)


@batched
def test_a_batch_of_the_wrong_shape_or_type_is_refused(make):
    driver = make()
    driver.reset(0)
    good = np.array([choose(mask) for mask in driver.masks])
    for actions in (60, good[:1], good[None], good[:, None], good * 1.0, good > 0, [], "ab", None):
        with pytest.raises(IllegalActionError, match="Expected 2 action ids"):
            driver.step(actions)


@batched
@pytest.mark.parametrize("dtype", ["i1", "u1", ">i4", "u8", "i8"])
def test_actions_may_be_any_integers_strided_or_read_only(make, dtype):
    driver = make()
    driver.reset(0)
    twin, actions = copy.deepcopy(driver), [choose(mask) for mask in driver.masks]
    unusual = np.repeat(np.array(actions, dtype), 2)[::2]
    unusual.flags.writeable = False
    driver.step(unusual)
    twin.step(actions)
    assert np.array_equal(driver.observations, twin.observations)


@batched
def test_a_game_does_not_depend_on_the_size_of_its_batch(make):
    def observations(size):
        driver = make(["party", "spanish"], size, **options)
        driver.reset(5)
        for _ in range(100):
            driver.step([choose(mask) for mask in driver.masks])
            yield driver.observations[:3]

    options = {"opponents": "random,greedy"} if make.has_opponents else {}
    assert np.array_equal(list(observations(3)), list(observations(8)))


@batched
def test_neighbouring_seeds_share_no_game(make):
    driver, deals = make(size=50), set()
    for seed in range(4):
        driver.reset(seed)
        deals |= {(*driver.env.game(i).hand(0), *driver.env.game(i).hand(1)) for i in range(50)}
    assert len(deals) == 200


@every_driver
def test_without_a_seed_the_games_are_fresh(make):
    def draw_pile():
        driver = make()
        driver.env.reset()
        return driver.game()._states["draw_pile"].tolist()

    assert draw_pile() != draw_pile()


@batched
def test_an_evaluation_with_the_same_seed_deals_other_games_after_the_first(make):
    def deal(game):
        return game._states["stream"].item()

    scheduled = Schedule(Rules(), 0, np.array([[0, 1]])).games(0, 200)
    measured = {deal(Game(seed=seed)) for seed in scheduled.seeds.tolist()}
    driver = make(size=50)
    driver.reset(0)
    assert [i for i in range(50) if deal(driver.env.game(i)) in measured] == [0]


@batched
def test_a_batch_past_the_limits_is_refused(make):
    for size in (0, -1, 2**20 + 1, 10**30, 2.0, True):
        with pytest.raises(UnoError, match=r"num_(games|envs) must be a whole number from 1 to"):
            make(size=size)
    with pytest.raises(UnoError, match=r"from 1 to [\d,]+, not 1000000"):
        make(size=1_000_000, encoding=lambda view: np.zeros(100_000))
    with pytest.raises(UnoError, match="list of rules is empty"):
        make([])


@every_driver
def test_returned_arrays_are_never_written_again_and_may_be_spoiled(make):
    driver = make()
    driver.reset(0)
    twin = copy.deepcopy(driver)
    _, observation, mask = driver.look()
    action = choose(mask)
    observation[:], mask[:] = 9, 0
    driver.act(action)
    twin.act(action)
    assert play_out(driver) == play_out(twin)
    assert (observation == 9).all() and not mask.any()


@every_driver
def test_nothing_works_before_reset(make):
    driver = make()
    with pytest.raises(UnoError, match=r"Call reset\(\) first"):
        driver.env.step([60, 60] if make.is_batched else 60)
    with pytest.raises(UnoError, match=r"Call reset\(\) first"):
        driver.game()


@every_driver
def test_a_bad_seed_is_refused_and_changes_nothing(make):
    driver = make()
    driver.reset(0)
    untouched = copy.deepcopy(driver)
    for seed in (-1, 2**63, 1.0, True, "1", [1, 2]):
        with pytest.raises(UnoError, match="seed must be a whole number from 0 to"):
            driver.reset(seed)
    assert play_out(driver) == play_out(untouched)
    driver.reset(np.int64(2**63 - 1))


@every_driver
@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": "oficial"}, "Did you mean 'official'"),
        ({"rules": None}, "rules must be a Rules or one of"),
        ({"players": 1}, "from 2 to 10"),
        ({"players": 11}, "from 2 to 10"),
        ({"rules": Rules(players=3), "players": 4}, "conflicts"),
        ({"encoding": "plane"}, "Did you mean 'planes'"),
        ({"encoding": lambda view: "text"}, "must return an array of numbers"),
        ({"reward": "wins"}, "Did you mean 'win'"),
        ({"skip_forced": "yes"}, "skip_forced must be true or false"),
    ],
)
def test_a_bad_argument_says_what_would_be_accepted(make, options, message):
    with pytest.raises(UnoError, match=message):
        make(**options)


@punishing
@pytest.mark.filterwarnings("ignore:.*not in the possible render_modes")
def test_unknown_modes_are_refused(make):
    with pytest.raises(UnoError, match="raise, forfeit, penalty"):
        make(illegal_action="ignore")
    with pytest.raises(UnoError, match="ansi, human, rgb_array"):
        make(render_mode="window")


@with_opponents
def test_unknown_opponents_are_refused(make):
    with pytest.raises(UnoError, match="Did you mean 'heuristic'"):
        make(opponents="heuristik")


@with_opponents
def test_an_opponent_that_fails_is_named_and_no_half_played_game_goes_on(make):
    class Flaky:
        is_broken = False

        def act(self, view):
            return 1 / 0 if self.is_broken else view.legal_actions[0]

    driver = make(opponents=(flaky := Flaky()))
    driver.reset(0)
    flaky.is_broken = True
    with pytest.raises(AgentError, match=r"'Flaky' failed .* ZeroDivisionError"):
        play_out(driver)
    with pytest.raises(UnoError, match=r"Call reset\(\) first"):
        driver.env.step([60, 60] if make.is_batched else 60)
    flaky.is_broken = False
    driver.reset(0)
    assert play_out(driver)


@every_driver
def test_games_that_end_before_any_decision_are_dealt_again(make):
    driver = make(Rules(hand_size=1, voluntary_draw=False), skip_forced=True)
    for seed in range(30):
        driver.reset(seed)
        assert driver.look()[2].sum() > 1
        assert not driver.game().is_over


def through_pickle(protocol):
    return lambda driver: pickle.loads(pickle.dumps(driver, protocol))


def through_shared_memory(driver):
    """As Ray sends objects: the arrays come back as views of read-only buffers."""
    buffers = []
    data = pickle.dumps(driver, 5, buffer_callback=buffers.append)
    return pickle.loads(data, buffers=[bytes(buffer.raw()) for buffer in buffers])


def in_mid_game(make, **options):
    opponents = {"opponents": ["random", "uniform"]} if make.has_opponents else {}
    driver = make("party", players=3, **opponents, **options)
    driver.reset(11)
    play_out(driver, limit=4)
    return driver


@every_driver
@pytest.mark.parametrize("encoding", ["standard", hand_and_table])
@pytest.mark.parametrize(
    "duplicate", [copy.deepcopy, through_pickle(4), through_pickle(5), through_shared_memory]
)
def test_a_copy_made_in_mid_game_plays_on_alike_and_deals_the_same_next(make, encoding, duplicate):
    driver = in_mid_game(make, encoding=encoding)
    twin = duplicate(driver)
    assert play_out(driver, limit=40) == play_out(twin, limit=40)
    driver.env.reset()
    twin.env.reset()
    assert driver.game().hand(0) == twin.game().hand(0)


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods()[:2])
def test_games_go_on_in_another_process(method):
    # A new interpreter would take long to import torch.
    drivers = [in_mid_game(m) for m in DRIVERS if method == "fork" or m is not StableBaselines]
    with multiprocessing.get_context(method).Pool(1) as pool:
        stories = pool.map_async(play_out, drivers).get(timeout=300)
    assert stories == [play_out(driver) for driver in drivers]


@batched
def test_two_threads_take_turns_on_one_batch(make):
    def play():
        for _ in range(25):
            with suppress(IllegalActionError):  # The other thread has stepped since.
                driver.step(driver.masks.argmax(axis=1))
            copies.append(driver.env.game(size - 1))

    size, copies = 1024, []
    driver = make("party", size, **({"opponents": "random"} if make.has_opponents else {}))
    driver.reset(0)
    with ThreadPoolExecutor(2) as pool:
        for job in [pool.submit(play) for _ in range(2)]:
            job.result()
    deck = full_deck(copies[0].rules)
    assert all(all_cards(game) == deck for game in [*copies, *map(driver.env.game, range(size))])


@every_driver
def test_other_threads_wait_while_an_environment_is_in_mid_call(make):
    def encoding(view):
        if intrusions:
            started.append(job := pool.submit(intrusions.pop()))
            with pytest.raises(TimeoutError):
                job.result(timeout=0.03)
        return [len(view.hand)]

    intrusions, started = [], []
    driver = make(encoding=encoding)
    driver.reset(0)
    with ThreadPoolExecutor(1) as pool:
        for intrusion in (driver.env.reset, lambda: driver.game().copy()):
            intrusions.append(intrusion)
            driver.reset(0)
            driver.look()
            started.pop().result(timeout=60)
