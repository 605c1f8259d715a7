import codecs

from uno_env.train.run import folder


def test_metrics_with_a_foreign_name_are_marked_for_excel_and_read_back(tmp_path):
    for update in (1, 2, 3):
        row = dict.fromkeys(sorted(folder._NEEDED_COLUMNS), update)
        folder.append_metrics(tmp_path, row | {"pérdida": 0.5})
    folder.rewind_metrics(tmp_path, 2)
    content = (tmp_path / folder.METRICS).read_bytes()
    assert content.startswith(codecs.BOM_UTF8) and content.count(codecs.BOM_UTF8) == 1
    metrics = folder.read_metrics(tmp_path)
    assert metrics.keys() == {*row, "pérdida"} and metrics["pérdida"] == [0.5, 0.5]
