"""What a user gets from the sdist, and from the wheel that is built out of it."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from uno_env import __version__

ROOT = Path(__file__).parents[1]
HOMES = {"uno_env": "uno_env", "agents": "uno_env/agents", "train": "uno_env/train"}
DEBRIS = shutil.ignore_patterns("__pycache__", ".*")


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the project, since a build leaves files behind."""
    folder = tmp_path_factory.mktemp("source")
    for name in [*HOMES, "tests"]:
        shutil.copytree(ROOT / name, folder / name, symlinks=True, ignore=DEBRIS)
    for name in ["pyproject.toml", "MANIFEST.in", "README.md", "CHANGELOG.md", "CITATION.cff"]:
        shutil.copy(ROOT / name, folder)
    return folder


@pytest.fixture(scope="module")
def installed(source, tmp_path_factory):
    """The folder that the wheel unpacks into."""
    command = [sys.executable, "-m", "build", "--no-isolation"]
    build = subprocess.run(command, cwd=source, capture_output=True, text=True)
    assert build.returncode == 0, build.stdout + build.stderr
    [wheel], folder = source.glob("dist/*.whl"), tmp_path_factory.mktemp("installed")
    with zipfile.ZipFile(wheel) as archive:
        archive.extractall(folder)
    return folder


def files_in(folder):
    files = (file for file in folder.rglob("*") if file.is_file() and file.resolve() == file)
    return {file.relative_to(folder).as_posix() for file in files}


def test_the_wheel_holds_every_file_of_the_three_layers_inside_one_package(source, installed):
    expected = {f"{HOMES[layer]}/{file}" for layer in HOMES for file in files_in(source / layer)}
    expected -= set(HOMES.values())  # Without symlinks, Git leaves a small file for each link.
    assert {"uno_env/py.typed", "uno_env/agents/weights/champion_v4.safetensors"} <= expected
    assert {file for file in files_in(installed) if ".dist-info/" not in file} == expected


def test_the_citation_and_the_changelog_name_this_version_and_one_date(installed):
    assert (installed / f"uno_env-{__version__}.dist-info").is_dir()
    changelog = (ROOT / "CHANGELOG.md").read_text("utf-8")
    version, date = re.search(r"\n## (\S+) \((.*)\)", changelog).groups()
    assert version == __version__
    assert f'\nversion: {version}\ndate-released: "{date}"\n' in (ROOT / "CITATION.cff").read_text()


def test_the_installed_command_ignores_a_users_own_modules(installed, tmp_path):
    for name in ["agents.py", "train.py", "tests.py"]:
        (tmp_path / name).write_text("raise SystemExit('the wrong module')")
    script = (
        "import sys, uno_env.train.config; from uno_env.cli import main;"
        "print(uno_env.train.config.__file__); sys.exit(main())"
    )
    command = [sys.executable, "-c", script, "eval", "champion", "--games", "20"]
    environment = os.environ | {"PYTHONPATH": str(installed)}
    done = subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert str(installed) in done.stdout and "champion" in done.stdout
