"""The compile cache, tried by fresh processes on a copy of the package with a toy kernel."""

import os
import pkgutil
import shutil
import subprocess
import sys
import time
from importlib import import_module
from pathlib import Path
from types import ModuleType

import numba
import pytest
from numba.core.dispatcher import Dispatcher

import uno_env
from uno_env.engine.compiler import cache_folder
from uno_env.engine.compiler.sources import sources

TOY = {
    "__init__.py": """
import sys, time, uno_env._aliases
_IMPORTED_AT = time.time()
sys.meta_path.insert(0, uno_env._aliases.LayerFinder())
""",
    "toy_constant.py": "BONUS = 1",
    "toy_callee.py": """
from uno_env.engine.compiler.jit import compiled
from uno_env.toy_constant import BONUS

@compiled
def score(cards):
    return cards * 10 + BONUS
""",
    "toy_kernel.py": """
from uno_env import toy_callee
from uno_env.engine.compiler.jit import kernel

@kernel
def play(cards):
    return toy_callee.score(cards)
""",
}
PLAY = """
from uno_env.toy_kernel import play
print(play(2), "loaded" if play.stats.cache_hits else "compiled")
"""
# Before it compiles, numba imports SciPy for linear algebra, which takes longer than the toy.
WITHOUT_SCIPY = "import sys; sys.modules['scipy'] = None\n"
WITHOUT_AN_INTERNAL = "import sys; sys.modules['uno_env.engine.compiler.linking'] = None"
UPGRADE = """
import os, time, uno_env.toy_constant
time.sleep(0.05)  # the clock of files ticks coarsely
os.replace("upgrade", "uno_env/toy_constant.py")
"""


class Install:
    def __init__(self, root):
        self.root, self.package = root, root / "uno_env"
        skipped = shutil.ignore_patterns("__pycache__", "agents", "train")
        shutil.copytree(Path(uno_env.__file__).parent, self.package, ignore=skipped)
        for name, text in TOY.items():
            (self.package / name).write_text(text)
        for name in ("home", "temporary"):
            (root / name).mkdir()

    def start(self, before="", **variables):
        places = {"HOME": "home", "USERPROFILE": "home", "TMPDIR": "temporary"}
        variables |= {name: str(self.root / place) for name, place in places.items()}
        unset = ("NUMBA_", "XDG_CACHE_HOME", "UNO_COMPILE_LOCKS")
        inherited = {key: value for key, value in os.environ.items() if not key.startswith(unset)}
        # -B, since Python's own cache misses an edit of the same size within a second.
        command = [sys.executable, "-B", "-c", WITHOUT_SCIPY + before + PLAY]
        return subprocess.Popen(
            command, cwd=self.root, env=inherited | variables, stdout=subprocess.PIPE, text=True
        )

    def play(self, before="", **variables):
        return self.start(before, **variables).communicate()[0].strip()

    def edit(self, name, old, new):
        (self.package / name).write_text(TOY[name].replace(old, new))

    def kernels(self):
        return list(self.root.rglob("play-*"))


@pytest.fixture
def install(tmp_path):
    return Install(tmp_path)


def test_an_edit_to_a_callee_or_a_constant_in_another_file_is_noticed(install):
    assert install.play() == "21 compiled"
    install.edit("toy_callee.py", "10", "20")
    stale = install.kernels()[0]
    os.utime(stale, (0, 0))
    assert install.play() == "41 compiled"
    assert not stale.exists()  # Compiling prunes the cache.
    install.edit("toy_constant.py", "1", "2")
    assert install.play() == "42 compiled"
    assert install.play() == "42 loaded"


def test_a_process_that_outlives_an_upgrade_stores_no_old_code_under_the_new_name(install):
    (install.root / "upgrade").write_text("BONUS = 2\n")  # Python tells it by its size.
    assert install.play(UPGRADE) == "21 compiled"
    assert install.play() == "22 compiled"


def test_unoptimised_code_is_kept_apart_and_damaged_code_is_not_run(install):
    assert install.play() == "21 compiled"
    (stored,) = install.kernels()
    assert install.play(NUMBA_OPT="0") == "21 compiled"
    content = bytearray(stored.read_bytes())
    content[len(content) // 2] ^= 1
    stored.write_bytes(content)
    assert install.play() == "21 compiled"


@pytest.mark.parametrize(
    ("setting", "changes_code"),
    [
        *((name, True) for name in ["OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "DEBUGINFO_DEFAULT"]),
        *((name, False) for name in ["NUMBA_NUM_THREADS", "CACHE_DIR"]),
    ],
)
def test_the_key_holds_the_settings_that_change_code(setting, changes_code, monkeypatch):
    before = cache_folder.build_settings()
    monkeypatch.setattr(numba.config, setting, 7)
    assert (cache_folder.build_settings() != before) == changes_code


def test_pruning_removes_the_idle_and_the_least_recently_used(tmp_path, monkeypatch):
    def store(name, days_idle):
        (file := tmp_path / name).parent.mkdir(exist_ok=True)
        file.write_bytes(bytes(100))
        os.utime(file, (time.time() - days_idle * 24 * 3600,) * 2)
        return file

    def left():
        cache_folder.prune()
        return {file.name for file in tmp_path.rglob("*")}

    old, new = "a" * 20, "b" * 20
    store(f"{old}/idle", 31), store(f"{new}/recent", 1), store(f"{new}/older", 2)
    store("notes/not ours", 99)
    cache_folder.mark_used(store(f"{new}/used again", 31))
    monkeypatch.setattr(cache_folder, "_root", lambda: tmp_path)
    assert left() == {new, "recent", "older", "used again", "notes", "not ours"}
    monkeypatch.setattr(cache_folder, "MAX_BYTES", 250)
    assert left() == {new, "recent", "used again", "notes", "not ours"}


def test_a_clone_without_symlinks_imports_its_agents_and_notices_edits_to_them(install):
    # This is what Git leaves for a symlink under `core.symlinks=false`.
    (install.package / "agents").write_text("../agents")
    (agents := install.root / "agents").mkdir()
    (agents / "__init__.py").touch()
    (agents / "bonus.py").write_text("BONUS = 3")
    install.edit("toy_constant.py", "BONUS = 1", "from uno_env.agents.bonus import BONUS")
    assert install.play() == "23 compiled"
    (agents / "bonus.py").write_text("BONUS = 4")
    assert install.play() == "24 compiled"


def test_the_fallback_build_has_a_cache_that_notices_edits_too(install):
    quietly = {"PYTHONWARNINGS": "ignore"}
    assert install.play(WITHOUT_AN_INTERNAL, **quietly) == "21 compiled"
    assert install.play(WITHOUT_AN_INTERNAL, **quietly) == "21 loaded"
    install.edit("toy_constant.py", "1", "2")
    assert install.play(WITHOUT_AN_INTERNAL, **quietly) == "22 compiled"


def test_processes_that_start_at_once_leave_one_sound_entry(install):
    processes = [install.start() for _ in range(3)]
    assert [process.communicate()[0].split()[0] for process in processes] == ["21"] * 3
    assert len(install.kernels()) == 1 and not list(install.root.rglob("draft-*"))
    assert install.play() == "21 loaded"


@pytest.mark.skipif(os.name != "posix", reason="It names the temporary folder by user id.")
def test_it_makes_do_with_whatever_folder_can_be_written(install):
    # A file in a folder's place stops root too, which permissions wouldn't.
    (install.root / "home" / ".cache").touch()
    (install.package / "__pycache__").touch()
    assert install.play() == "21 compiled"
    assert install.play() == "21 loaded"
    shutil.rmtree(last_resort := install.root / "temporary" / f"uno-env-{os.getuid()}")
    last_resort.touch()
    assert install.play() == "21 compiled"
    assert not install.kernels()


def test_the_key_of_each_compiled_function_covers_all_that_it_names():
    found = pkgutil.walk_packages(uno_env.__path__, "uno_env.")
    modules = [import_module(each.name) for each in found if ".train" not in each.name]
    members = [member for module in modules for member in vars(module).values()]
    functions = {member.py_func for member in members if isinstance(member, Dispatcher)}
    assert len(functions) > 100
    for function in functions:
        covered = sources(Path(function.__code__.co_filename))
        for used in map(function.__globals__.get, function.__code__.co_names):
            home = import_module(used.__module__) if isinstance(used, Dispatcher) else used
            if isinstance(home, ModuleType) and home.__name__.startswith("uno_env"):
                assert Path(home.__file__).resolve() in {each.resolve() for each in covered}
