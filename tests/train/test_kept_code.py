"""A run keeps a copy of the user's code, and executes none of it without trust."""

import runpy
import shutil
import sys
from importlib import import_module
from pathlib import Path

import pytest
import tomli_w
from tiny_run import tiny_config

from uno_env import UnoError, agents
from uno_env.cli import main
from uno_env.train import TrainConfig, resume, train
from uno_env.train.kept_code import KeptCode
from uno_env.train.run import folder as files
from uno_env.train.run.trust import code_in

FILES = {
    "mine.py": """\
import torch
from kept_sizes import HIDDEN

class Net(torch.nn.Module):
    def __init__(self, observation_shape, num_actions):
        super().__init__()
        self.body = torch.nn.Linear(observation_shape[0], HIDDEN)
        self.head = torch.nn.Linear(HIDDEN, num_actions + 1)

    def forward(self, observations):
        outputs = self.head(self.body(observations))
        return outputs[:, 1:], outputs[:, 0]
""",
    "kept_sizes.py": "HIDDEN = 3\n",
    "kept_late.py": "SCALE = 0.5\n",
    "kept_package/rewards.py": """\
def bonus(steps):
    from kept_late import SCALE
    return SCALE * steps.reward
""",
    "../bots/bot.py": "class Bot:\n    def act(self, view): return view.legal_actions[0]\n",
    "unrelated.py": "SECRET = 1\n",
}
SMALL = {"steps": 200, "rollout_size": 64, "eval_games": 0}
OWN = {
    "network": "mine.py:Net",
    "shaping": "kept_package.rewards:bonus",
    "opponents": ["../bots/bot.py:Bot", "old.safetensors"],
}


def forget_modules():
    for name in [name for name in sys.modules if name.startswith("kept_")]:
        del sys.modules[name]


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    project = tmp_path / "home" / "project"
    for name, text in FILES.items():
        (project / name).parent.mkdir(parents=True, exist_ok=True)
        (project / name).write_text(text)
    shutil.copy(
        Path(__file__).parents[1] / "fixtures/run/weights.safetensors", project / "old.safetensors"
    )
    monkeypatch.chdir(project)
    monkeypatch.setattr(sys, "path", sys.path.copy())
    yield project
    forget_modules()


def tensors(run):
    return {name: each.tolist() for name, each in run.player._network.tensors.items()}


def test_a_run_is_repeated_from_its_own_folder_after_the_project_is_gone(tmp_path, monkeypatch):
    first = train(tiny_config("run", **SMALL, **OWN), progress=False)
    assert not list(Path("run").rglob("unrelated.py"))
    stored = (
        path for path in Path("run").rglob("*") if path.is_file() and "events" not in path.name
    )
    assert not any(str(tmp_path).encode() in path.read_bytes() for path in stored)

    Path("run").rename(tmp_path / "moved")
    monkeypatch.chdir(tmp_path)
    shutil.rmtree("home")
    forget_modules()
    again = train(TrainConfig.load("moved/config.toml", out="again"), progress=False)
    assert tensors(again) == tensors(first)
    shutil.rmtree("moved")
    forget_modules()
    assert resume("again", progress=False, trust=True).steps == first.steps


def test_the_originals_are_used_until_one_of_them_changes():
    train(tiny_config("run", **SMALL, **OWN), progress=False)
    config = TrainConfig.load("run/config.toml")
    assert (config.network, config.shaping) == (OWN["network"], OWN["shaping"])

    Path("kept_sizes.py").write_text("HIDDEN = 5\n")
    forget_modules()
    assert resume("run", progress=False, trust=True).config.network == "run/code/mine.py:Net"
    assert Path("run/code/kept_sizes.py").read_text() == FILES["kept_sizes.py"]


@pytest.mark.parametrize("name", ["generalist", "Champion", "self"])
def test_a_folder_with_the_name_of_a_player_stays_the_folder(name):
    Path(name).mkdir()
    shutil.copy("old.safetensors", f"{name}/weights.safetensors")
    given = {"opponents": [Path(name)], "teacher": Path(name), "init": Path(name)}
    with files.new_run(tiny_config("run", **given)):
        pass
    for config in (TrainConfig(**given), TrainConfig.load("run/config.toml")):
        assert {*config.opponents, config.teacher, config.init} == {f"./{name}"}


def test_the_files_of_a_command_and_of_options_are_found_from_anywhere(tmp_path, monkeypatch):
    Path("my bot.js").write_text("")
    Path("first").mkdir()
    shutil.copy("old.safetensors", "first/weights.safetensors")
    typed = ["exec:node 'my bot.js' --level=2:startup=5", "search:guide=first", "first"]
    with files.new_run(tiny_config("run", opponents=typed)):
        pass
    assert TrainConfig.load("run/config.toml").opponents[1:] == tuple(typed[1:])
    monkeypatch.chdir(tmp_path / "home")
    assert TrainConfig.load("project/run/config.toml").opponents == (
        "exec:node 'project/my bot.js' --level=2:startup=5",
        "search:guide=project/first",
        "project/first",
    )


@pytest.mark.parametrize(
    ("guard", "spec"),
    [("if True:", "__main__:Net"), ("if __name__ == '__main__':", "code/script.py:Net")],
)
def test_a_script_is_kept_and_named_if_importing_it_starts_no_run(guard, spec):
    start = f"""
{guard}
    from tiny_run import tiny_config
    from uno_env.train.run.folder import new_run
    with new_run(tiny_config("run", network=Net)):
        pass
"""
    Path("script.py").write_text(FILES["mine.py"] + start)
    sys.path.insert(0, str(Path.cwd()))
    runpy.run_path(str(Path("script.py").absolute()), run_name="__main__")
    assert files.stored_settings(Path("run"))["network"] == spec
    assert Path("run/code/script.py").read_text() == Path("script.py").read_text()


@pytest.mark.parametrize(
    "settings",
    [
        {"network": "theirs.py:Net"},
        {"network": "torch.nn:Linear"},
        {"shaping": "theirs:bonus"},
        {"opponents": ["self", "theirs.py"]},
        {"opponents": "theirs:Bot"},
        {"eval_against": f"exec:{sys.executable} theirs.py"},
        {"teacher": "search:guide=theirs.py"},
        {"init": "old.safetensors:trust=true"},
        {"opponents": "model.onnx:encoding=theirs.py:encode"},
    ],
    ids=range(9),
)
def test_resuming_executes_nothing_without_trust(settings, capsys):
    Path("theirs.py").write_text("open('marker', 'w')\n")
    Path("run").mkdir()
    Path("run/config.toml").write_text(tomli_w.dumps(SMALL | {"games": 8} | settings))
    assert main(["train", "--resume", "run"]) == 2
    assert "add --trust" in capsys.readouterr().err
    assert not Path("marker").exists()


def test_weights_and_built_in_players_need_no_trust():
    opponents = ["old.safetensors:sample=true", "champion", "self"]
    first = train(tiny_config("run", **SMALL, opponents=opponents), progress=False)
    assert files.stored_settings(first.folder)["opponents"][1] == agents.load("champion").name
    assert resume("run", progress=False).steps == first.steps
    assert not code_in(tiny_config(opponents="model.zip:encoding=standard:trust=false"))


def begin(out="run", **settings):
    with files.new_run(tiny_config(out, **settings)):
        return Path(out)


def edit(name, old, new):
    Path(name).write_text(Path(name).read_text().replace(old, new))


def test_an_edit_during_a_run_does_not_reach_its_evaluation():
    def break_the_bot(*_):
        Path("../bots/bot.py").write_text("1 / 0")
        return True

    config = tiny_config("a,b", **SMALL | {"eval_games": 2}, eval_against="../bots/bot.py:Bot")
    assert train(config, progress=False, callback=break_the_bot).results[0].games == 2
    (result,) = resume("a,b", progress=False, trust=True).results
    assert result.against[0] == "a,b/code/bot.py:Bot"


@pytest.mark.parametrize("spec", ["kept_bot.py:Bot", "kept_bot:Bot"])
@pytest.mark.parametrize("order", [["old", "new"], ["new", "old"]])
def test_two_runs_in_one_process_each_have_their_own_code(spec, order):
    Path("kept_bot.py").write_text("from kept_sizes import HIDDEN\nclass Bot: act, n = id, HIDDEN")
    sizes = {"old": 3, "new": 50}
    for name, size in sizes.items():
        Path("kept_sizes.py").write_text(f"HIDDEN = {size}")
        assert agents.load(spec).n == size
        begin(name, opponents=spec)
    for name in order:
        assert agents.load(TrainConfig.load(f"{name}/config.toml").opponents[0]).n == sizes[name]


def test_a_copy_imports_its_own_module_and_leaves_the_callers_in_place():
    Path("bot.py").write_text("from kept_sizes import HIDDEN\nclass Bot: act, n = id, HIDDEN")
    agents.load("bot.py")
    begin(opponents="bot.py")
    forget_modules()
    Path("kept_sizes.py").write_text("HIDDEN = 500")  # Python tells it from its cache by its size.
    mine = import_module("kept_sizes")
    assert (mine.HIDDEN, agents.load("run/code/bot.py").n) == (500, 3)
    assert sys.modules["kept_sizes"] is mine


def test_a_mended_file_is_taken_alone_and_only_if_the_run_goes_on_with_it():
    Path("reward.py").write_text("def bonus(steps): return steps.reward")
    train(tiny_config("run", **SMALL, network="mine.py:Net", shaping="reward.py:bonus"))
    edit("run/config.toml", "steps = 200", "steps = 400")
    KeptCode.of(Path("run")).note_failure("The network Net (mine.py, line 10) failed.")
    edit("mine.py", "HIDDEN,", "2 * HIDDEN,")
    edit("mine.py", "HIDDEN)", "2 * HIDDEN)")
    with pytest.raises(UnoError, match="fit"):
        resume("run", progress=False, trust=True)
    assert Path("run/code/mine.py").read_text() == FILES["mine.py"]

    Path("mine.py").write_text(FILES["mine.py"] + "# mended")
    Path("kept_sizes.py").write_text("HIDDEN = 16")
    assert resume("run", progress=False, trust=True).steps >= 400
    assert Path("run/code/mine.py").read_text().endswith("mended")
    assert Path("run/code/kept_sizes.py").read_text() == FILES["kept_sizes.py"]
    assert [old.read_text() for old in Path("run/code").glob("*.old")] == [FILES["mine.py"]]


@pytest.mark.parametrize("changed", ["kept_late.py", "table.txt", "encode.py"])
def test_a_change_is_seen_in_any_file_that_the_code_or_its_options_name(changed):
    sys.path.insert(0, str(Path.cwd()))
    Path("../bots/bot.py").write_text("import kept_late\nclass Bot: act = id")
    agents.load("../bots/bot.py")
    for name in ("table.txt", "encode.py"):
        Path(name).write_text("x = 1")
    options = f"table={Path('table.txt').absolute()}:encoding=encode.py:x"
    run = begin(opponents=f"../bots/bot.py:Bot:{options}")
    assert KeptCode.of(run).changed_file() is None
    Path(changed).write_text("x = 2")
    assert KeptCode.of(run).changed_file() == Path(changed).absolute()


def test_a_moved_run_and_a_copied_config_find_their_files():
    settings = {"network": "mine.py:Net", "opponents": ("old.safetensors:trust=true",)}
    moved = Path("archive/june/run")
    shutil.move(begin(**settings), moved)
    assert KeptCode.of(moved).changed_file() is None
    for path in (moved / "config.toml", shutil.copy(moved / "config.toml", moved / "b.toml")):
        assert TrainConfig.load(path) == tiny_config(**settings)
    assert TrainConfig.load(shutil.copy(moved / "config.toml", "b.toml")).network == "mine.py:Net"


def test_code_that_is_added_to_a_config_is_copied_and_no_header_has_its_folder(project):
    Path("encode.py").write_text("def encode(view): return [len(view.hand)]")
    own = {"network": "mine.py:Net", "encoding": f"{project}/encode.py:encode"}
    train(tiny_config("run", **SMALL, **own), progress=False)
    assert str(project).encode() not in Path("run/checkpoint.safetensors").read_bytes()

    edit("mine.py", "class Net", "def bonus(steps): return steps.reward\nclass Net")
    edit("run/config.toml", "steps = 200", "steps = 400\nshaping = 'mine.py:bonus'")
    resume("run", progress=False, trust=True)
    assert files.stored_settings(Path("run"))["shaping"] == "code/2-project/mine.py:bonus"
    assert Path("run/code/mine.py").read_text() == FILES["mine.py"]
