import pytest

from uno_env import UnoError
from uno_env.stored import formats
from uno_env.stored.formats import Format
from uno_env.stored.migrations import MIGRATIONS
from uno_env.stored.reader import upgraded


def test_every_older_version_of_every_format_has_its_step():
    listed = [each for each in vars(formats).values() if isinstance(each, Format)]
    older = {(name, version) for name, newest in listed for version in range(1, newest)}
    assert older == MIGRATIONS.keys()


def test_the_steps_are_taken_in_order_from_a_header_as_people_type_it(monkeypatch):
    for version in (1, 2, 3):
        step = lambda table, version=version: {"steps": [*table["steps"], version]}  # noqa: E731
        monkeypatch.setitem(MIGRATIONS, ("uno-env thing", version), step)
    thing, table = Format("uno-env thing", 4), {"Format": "UNO_ENV-thing", "VERSION": "2"}
    assert upgraded(table | {"steps": []}, thing) == thing.header | {"steps": [2, 3]}


def test_a_file_without_a_header_is_of_today():
    assert upgraded({"steps": 5}, formats.CONFIG, optional=True) == {"steps": 5}


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ([], "isn't a file of the format 'thing'"),
        ({"format": "other", "version": 9}, "but of 'other'"),
        ({"format": "thing"}, "whole number from 1"),
        ({"format": "thing", "version": True}, "whole number from 1"),
        ({"format": "thing", "version": 2}, "Upgrade"),
    ],
)
def test_a_foreign_or_newer_header_is_refused(table, message):
    with pytest.raises(UnoError, match=message):
        upgraded(table, Format("thing", 1))
