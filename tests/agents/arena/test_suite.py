import json

import pytest
from bots import save_random_network

from uno_env import UnoError, agents
from uno_env.agents.arena.suite_tables import generalization_v1
from uno_env.agents.scripted.styles import STYLE_NAMES, TRAINING_STYLES

TRACKS = ["rules", "cards", "opponents", "partners"]


def generalization(agent, games, **options):
    return agents.evaluate_suite(agent, games, suite="generalization", workers=1, **options)


def test_generalization_is_frozen(tmp_path):
    result = generalization("greedy", 16, out=tmp_path)
    assert result.suite is None and list(result.tracks) == TRACKS
    assert json.loads((tmp_path / "results.json").read_text()) == result.to_dict()
    # If this fails, numbers that people have published no longer compare. Keep the old behaviour.
    points = [round(each.mean_points * 16) for each in result.results]
    sums = [sum(points[start::8]) for start in range(8)]
    assert sums == [2844, 2204, 3321, 2368, 2421, 3479, 3030, 2249]
    references = [track.reference for track in result.tracks.values()]
    assert references == pytest.approx([0.5171, 0.5331, 0.70525, 0.5986], abs=5e-5)
    assert generalization("greedy", 16, tracks=["partners"]).results == result.results[-8:]


def test_a_short_name_is_the_same_player_on_any_of_the_tracks():
    assert generalization("heuristic", 1, tracks="partners").agent == "heuristic_v2"
    assert generalization("heuristic_v1", 1, tracks="partners").agent == "heuristic_v1"


def test_each_track_changes_one_thing_and_meets_no_training_style():
    for table in generalization_v1().tables:
        assert table.rules._fits_classic == (table.track != "cards")
        assert not {table.against, table.partner} & {STYLE_NAMES[k] for k in TRAINING_STYLES}


def test_every_track_tells_a_good_player_from_a_poor_one():
    poor, good = generalization("random", 400), generalization("heuristic", 400)
    assert {each.agent for each in good.results} == {"heuristic_v2"}
    for name, track in good.tracks.items():
        assert poor.tracks[name].score_interval[1] < track.score_interval[0]
        assert track.score == pytest.approx(0.65 if name == "opponents" else 1, abs=0.35)
        assert (track.gain is not None) == (name == "opponents")
        for row in track.rows:
            reached = row.fair_share + row.score * (row.reference - row.fair_share)
            assert reached == pytest.approx(row.win_rate)
    assert good.score == pytest.approx(sum(track.score for track in good.tracks.values()) / 4)


def test_a_track_whose_decks_the_agent_cant_play_is_left_out(tmp_path, caplog):
    save_random_network(tmp_path / "net")
    for agent in ("heuristic_v1", tmp_path / "net"):
        result = generalization(agent, 1)
        assert list(result.tracks) == ["rules", "opponents", "partners"] and result.score is None
    assert caplog.text.count("cards is left out") == 2
    with pytest.raises(UnoError, match="classic deck alone"):
        generalization("heuristic_v1", 1, tracks="cards")
