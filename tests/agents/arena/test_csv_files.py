import codecs
import csv

from uno_env import agents


def test_only_a_file_with_a_foreign_name_is_marked_for_excel(tmp_path):
    for name, is_marked in [("José", True), ("Joe", False)]:
        agents.tournament([f"greedy:name={name}"], games=2, out=tmp_path / name, workers=1)
        for file in (tmp_path / name / each for each in ("leaderboard.csv", "head_to_head.csv")):
            assert file.read_bytes().startswith(codecs.BOM_UTF8) == is_marked
            rows = csv.DictReader(file.read_text(encoding="utf-8-sig").splitlines())
            assert name in [row["agent"] for row in rows]
