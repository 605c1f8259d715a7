import errno
import os
import threading
from itertools import product
from pathlib import Path

import pytest

from uno_env import Game, Record, UnoError
from uno_env._support import files
from uno_env._support.files import (
    MAX_NESTING,
    check_new,
    parse_json,
    read_bytes,
    read_text,
    read_toml,
    write_atomically,
)
from uno_env.train import TrainConfig

posix_only = pytest.mark.skipif(os.name != "posix", reason="It needs pipes, links or modes.")
UNICODE = ["utf-8", "utf-8-sig", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"]


def saved(text, encoding):
    mark = "\ufeff" if encoding.endswith(("-le", "-be")) else ""
    return (mark + text).encode(encoding)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "año nuevo.txt"


@pytest.mark.parametrize("encoding", [*UNICODE, "cp1252"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_text_reads_the_same_however_it_was_saved(path, encoding, line_end):
    path.write_bytes(saved(f"señor{line_end}€", encoding))
    assert read_text(path, 100) == "señor\n€"


@pytest.mark.parametrize("form", ["{}", "# {}\r\nsteps = 1e6\r\n", '# coding: cp1252\na = "{}"'])
def test_no_name_in_a_short_file_is_misread(path, form):
    western = ["é", "€", "ÑOÑO", "Müller" * 4, "“Zoë”"]
    others = ["Иван", "Nguyễn" * 4, "李明", "محمد", "😀"]
    for name, encoding in [*product(western + others, UNICODE), *product(western, ["cp1252"])]:
        path.write_bytes(saved(form.format(name), encoding))
        assert read_text(path, 1000) == form.format(name).replace("\r", "")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "The file is empty"),
        ("".encode("utf-8-sig"), "The file is empty"),
        ("\r\n".encode("utf-16"), "The file is empty"),
        ("cut".encode("utf-16")[:-1], "isn't a text file, or it is cut off"),
        ("no mark".encode("utf-16-le"), "Save it as UTF-8"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\r", "isn't a text file"),
        (bytes(64), "isn't a text file"),
    ],
)
def test_what_holds_no_text_is_named(path, content, message):
    path.write_bytes(content)
    with pytest.raises(UnoError, match=f"año nuevo.txt: .*{message}"):
        read_text(path, 100)


@pytest.mark.parametrize("place", [None, 3, b"bytes", "", "a\0b", ".", "no/such/file", "x" * 300])
def test_what_is_no_file_is_refused_for_reading_and_writing(place, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(UnoError):
        read_bytes(place, 100)
    with pytest.raises(UnoError):
        write_atomically(place, "text")
    assert not list(tmp_path.iterdir())


def test_a_tilde_is_the_home_folder(tmp_path, monkeypatch):
    for variable in ("HOME", "USERPROFILE"):
        monkeypatch.setenv(variable, str(tmp_path))
    record = Record.from_game(Game(seed=0))
    record.save("~/game.json")
    assert Record.load("~/game.json") == Record.load(tmp_path / "game.json") == record


def test_a_file_may_be_as_large_as_its_limit(path):
    path.write_bytes(content := b"x" * 2**21)
    assert read_bytes(path, 2**21) == content


@posix_only
def test_a_pipe_is_read_and_written_as_one(path):
    os.mkfifo(path)
    content = b"x" * (2**20 + 5)
    (writer := threading.Thread(target=write_atomically, args=(path, content))).start()
    assert read_bytes(path, 2**21) == content
    writer.join()
    assert path.is_fifo()


def test_pythons_literals_are_understood_and_text_is_left_alone(path):
    path.write_text(
        "a = True # it's FALSE\n"
        "b = [FALSE, 1_000]\n"
        'c = "True \\" 1_0"\n'
        "d = 'False\\'\n"
        "e = '''it's\nTRUE'''\n"
        'f = """"TRUE"\n"""\n'
        "g = False"
    )
    texts = {"c": 'True " 1_0', "d": "False\\", "e": "it's\nTRUE", "f": '"TRUE"\n'}
    assert read_toml(path) == {"a": True, "b": [False, 1000], "g": False, **texts}
    assert parse_json('[True, NULL, 1_000_000, "True 1_0"]') == [True, None, 10**6, "True 1_0"]


def test_a_fault_of_syntax_is_shown_with_its_line(path):
    path.write_text("seed = 1\nsteps =\xa05\n", encoding="utf-8")
    with pytest.raises(UnoError, match=r"line 2.*, in 'steps =\\xa05'"):
        read_toml(path)


def test_a_key_given_twice_is_refused():
    with pytest.raises(UnoError, match="'teams' is given twice"):
        parse_json('{"rules": {"players": 4, "teams": true, "teams": false}}')


def test_values_may_be_nested_up_to_the_limit_and_dots_in_text_do_not_count(path):
    path.write_text(
        f"# {'.' * 80}\nb = '{'.' * 80}'\nc = [{'0.5, ' * 80}]\n{'a.' * (MAX_NESTING - 1)}a = 1"
    )
    assert list(read_toml(path)) == ["b", "c", "a"]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("steps = 20.000", "whole number .* not '20.000'"),
        (r'out = "runs\new"', "single quotes"),
    ],
)
def test_what_toml_would_silently_misread_is_refused(path, text, message):
    path.write_text(text)
    with pytest.raises(UnoError, match=message):
        TrainConfig.load(path)


def test_a_fraction_may_have_three_decimals(path):
    path.write_text("minutes = 1.500")
    assert TrainConfig.load(path).minutes == 1.5


def test_only_a_file_that_is_there_needs_overwrite(path):
    check_new(path, overwrite=False)
    check_new(os.devnull, overwrite=False)
    path.write_text("mine")
    check_new(path, overwrite=True)
    with pytest.raises(UnoError, match=r"exists already.*--overwrite"):
        check_new(path, overwrite=False)


def test_a_full_disk_leaves_the_old_file_and_nothing_else(path, monkeypatch):
    def sync(descriptor):
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

    write_atomically(path, "old")
    monkeypatch.setattr(os, "fsync", sync)
    with pytest.raises(UnoError, match=r"nuevo\.txt: No space left on device\. Free some space"):
        write_atomically(path, "new")
    assert [each.read_text() for each in path.parent.iterdir()] == ["old"]


def test_a_reader_never_sees_half_of_a_file_that_two_write(path):
    def write_often(content):
        for _ in range(20):
            write_atomically(path, content)

    contents = [b"a" * 200_000, b"b" * 100_000]
    write_atomically(path, contents[0])
    writers = [threading.Thread(target=write_often, args=[content]) for content in contents]
    for writer in writers:
        writer.start()
    while any(writer.is_alive() for writer in writers):
        assert path.read_bytes() in contents
    assert list(path.parent.iterdir()) == [path]


@posix_only
def test_a_link_and_the_permissions_are_kept(path, tmp_path):
    path.touch(mode=0o600)
    (link := tmp_path / "link").symlink_to(path)
    write_atomically(link, "new")
    assert link.is_symlink() and path.read_text() == "new"
    assert path.stat().st_mode & 0o777 == 0o600


def test_a_file_that_a_reader_holds_on_windows_is_replaced_once_it_lets_go(tmp_path, monkeypatch):
    def replace_as_windows_does(source, target):
        if refusals:
            error = PermissionError(errno.EACCES, "Access is denied")
            error.winerror = refusals.pop()
            raise error
        return replace(source, target)

    replace, refusals, file = Path.replace, [5, 32], tmp_path / "weights"
    monkeypatch.setattr(Path, "replace", replace_as_windows_does)
    write_atomically(file, "old")
    assert not refusals

    refusals.append(5)
    monkeypatch.setattr(files, "_SECONDS_FOR_READERS", -1)
    with pytest.raises(UnoError, match=r"weights.* another program has it open"):
        write_atomically(file, "new")
    assert file.read_text() == "old" and list(tmp_path.iterdir()) == [file]
