from .config import TrainConfig as TrainConfig
from .policy import ColorSharingPolicy as ColorSharingPolicy
from .run.loop import Run as Run
from .run.start import resume as resume
from .run.start import train as train
from .sb3.self_play import SelfPlayCallback as SelfPlayCallback
from .sb3.vec_env import UnoVecEnv as UnoVecEnv
