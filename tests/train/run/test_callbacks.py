import csv
import sys

import pytest
from sb3_contrib.common.maskable.callbacks import MaskableEvalCallback
from stable_baselines3.common.callbacks import (
    BaseCallback,
    CheckpointCallback,
    EveryNTimesteps,
    StopTrainingOnMaxEpisodes,
    StopTrainingOnRewardThreshold,
)
from stable_baselines3.common.logger import configure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tiny_run import tiny_config

from uno_env import UnoError, agents
from uno_env.train import UnoVecEnv, resume, train


class Diary(BaseCallback):
    def __init__(self, last_step):
        super().__init__()
        self.last_step, self.calls = last_step, []

    def _on_training_start(self):
        self.calls.append("start")

    def _on_step(self):
        return self.num_timesteps < self.last_step

    def _on_rollout_end(self):
        self.calls.append("rollout")
        self.logger.record("mine/weights", len(list(self.model.policy.parameters())))

    def _on_training_end(self):
        self.calls.append("end")


def test_a_callback_logs_and_stops_a_run_that_can_then_go_on(tmp_path):
    diary = Diary(last_step=400)
    run = train(tiny_config(tmp_path), progress=False, callback=diary)
    assert diary.calls == ["start", "rollout", "rollout", "end"]
    assert 400 <= run.steps == diary.model.num_timesteps < 700 and run.results
    logged = EventAccumulator(str(tmp_path / "tensorboard")).Reload().Scalars("mine/weights")
    assert [event.step for event in logged][-1] == run.steps
    assert resume(tmp_path, progress=False).steps >= 1000


@pytest.mark.filterwarnings("ignore:.*(Training and eval env|Monitor)")
@pytest.mark.parametrize("network", [None, "user_networks:Remembering"])
def test_the_stock_callbacks_save_evaluate_and_stop(tmp_path, network):
    good_enough = StopTrainingOnRewardThreshold(-2)
    callbacks = [
        EveryNTimesteps(100, CheckpointCallback(1, str(tmp_path / "saved"))),
        StopTrainingOnMaxEpisodes(1000),
        MaskableEvalCallback(
            UnoVecEnv(num_envs=2, seed=0), good_enough, n_eval_episodes=2, eval_freq=30, verbose=0
        ),
    ]
    config = tiny_config(tmp_path / "run", network=network, steps=10**6, eval_games=0)
    assert train(config, progress=False, callback=callbacks).steps < 1000
    assert abs(callbacks[2].best_mean_reward) <= 1 and callbacks[1].n_episodes > 0
    saved = next((tmp_path / "saved").glob("rl_model_*_steps.safetensors"))
    assert agents.load(f"{saved}:trust=true" if network else saved).encoding == "standard"


def test_a_logger_of_the_users_gets_maskable_ppos_names(tmp_path):
    def use_my_logger(local_variables, _):
        if local_variables["self"].logger is not logger:
            local_variables["self"].set_logger(logger)
        return True

    logger = configure(str(tmp_path / "log"), ["csv"])
    run = train(tiny_config(tmp_path / "run", steps=300), progress=False, callback=use_my_logger)
    logger.close()
    last = list(csv.DictReader((tmp_path / "log/progress.csv").read_text().splitlines()))[-1]
    assert int(last["time/total_timesteps"]) == run.steps
    assert float(last["train/entropy_loss"]) < 0 < float(last["train/value_loss"])


def test_a_faulty_callback_is_one_message(tmp_path):
    with pytest.raises(UnoError, match="made with its arguments"):
        train(tiny_config(tmp_path), callback=Diary)
    with pytest.raises(UnoError, match=r"SystemExit \(test_callbacks.py, line \d+\).*--resume"):
        train(tiny_config(tmp_path), progress=False, callback=lambda *_: sys.exit())
