__version__: str
_IMPORTED_AT: float

# Our modules import this package too. Under this name, mypy knows to check them first.
TYPE_CHECKING = True
if TYPE_CHECKING:
    from . import agents as agents
    from . import encodings as encodings
    from .cards import Card as Card
    from .cards import action_id as action_id
    from .cards import action_name as action_name
    from .envs.aec import env as env
    from .envs.aec import raw_env as raw_env
    from .envs.batch import BatchEnv as BatchEnv
    from .envs.batch import BatchStep as BatchStep
    from .envs.trajectories import Trajectories as Trajectories
    from .envs.trajectories import seat_trajectories as seat_trajectories
    from .errors import IllegalActionError as IllegalActionError
    from .errors import UnoError as UnoError
    from .events import Event as Event
    from .game.game import Game as Game
    from .game.game import View as View
    from .record.arrays import RecordArrays as RecordArrays
    from .record.arrays import record_arrays as record_arrays
    from .record.record import Record as Record
    from .rules import Rules as Rules
