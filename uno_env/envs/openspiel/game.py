"""The engine as the OpenSpiel game `python_uno`."""

import json
from collections.abc import Callable, Mapping
from typing import Any

import numpy as np
import pyspiel

from uno_env._support.settings import settings_of
from uno_env.cards import MAX_PLAYERS
from uno_env.cards.decks import deck_as_text
from uno_env.encodings.observe import built_in_encoder, encoding_name
from uno_env.envs.openspiel.node import CHANCE, TERMINAL, Node
from uno_env.envs.openspiel.recall import MOST_CARDS, RecallTensor, has_recall_tensor
from uno_env.errors import IllegalActionError, UnoError
from uno_env.game.explicit_game import ExplicitGame, first_dealer
from uno_env.game.game import View, refusal
from uno_env.rules import Rules, nearest_preset, resolve_rules

NAME = "python_uno"
# A match has no longest game. OpenSpiel needs a number, and doubles it in 32 bits.
_LONGEST_MATCH = 10**9
_SEEDS = 2**53
_STEPS_SHOWN = 20
# OpenSpiel fills in every parameter that isn't given, so each rule option needs a default that
# means "as in the preset". A boolean has no room for one, so switches are text.
_UNSET_OPTIONS = {
    name: -1 if option.kind is int else ""
    for name, option in settings_of(Rules).items()
    if name != "players"
}
_DEFAULTS = {"rules": "official", "players": 2, "encoding": ""}


def _game_type(has_recall_tensor: bool) -> Any:
    return pyspiel.GameType(
        short_name=NAME,
        long_name="Python UNO",
        dynamics=pyspiel.GameType.Dynamics.SEQUENTIAL,
        chance_mode=pyspiel.GameType.ChanceMode.EXPLICIT_STOCHASTIC,
        information=pyspiel.GameType.Information.IMPERFECT_INFORMATION,
        utility=pyspiel.GameType.Utility.ZERO_SUM,
        reward_model=pyspiel.GameType.RewardModel.TERMINAL,
        max_num_players=MAX_PLAYERS,
        min_num_players=2,
        provides_information_state_string=True,
        provides_information_state_tensor=has_recall_tensor,
        provides_observation_string=True,
        provides_observation_tensor=True,
        parameter_specification=_DEFAULTS | _UNSET_OPTIONS,
    )


class UnoGame(pyspiel.Game):  # type: ignore[misc]
    """`python_uno`. Its parameters are `rules` (a preset), any rule option, and `encoding`."""

    def __init__(self, params: Mapping[str, Any] | None = None) -> None:
        given = {
            name: value
            for name, value in (_DEFAULTS | dict(params or {})).items()
            if value != _UNSET_OPTIONS.get(name)
        }
        options: dict[str, Any] = given.copy()
        encoding = options.pop("encoding")
        if isinstance(cards := options.get("new_cards"), str):
            options["new_cards"] = cards.replace(";", ",")
        self.rules = rules = Rules.from_dict({"preset": options.pop("rules"), **options})
        self.encoding = encoding_name(encoding or None, [rules])
        self._root = Node.root(rules)
        info = pyspiel.GameInfo(
            num_distinct_actions=len(rules.actions),
            max_chance_outcomes=first_dealer(rules) + rules.players,
            num_players=rules.players,
            min_utility=1.0 - rules.players,  # when all others tie for first place
            max_utility=1.0,
            utility_sum=0.0,
            max_game_length=rules.max_steps if rules.scoring == "none" else _LONGEST_MATCH,
        )
        # A state is copied through the game's string, which typed values may not survive: OpenSpiel
        # splits it at commas, and reads `true` as another type.
        given |= {name: _as_parameter(name, getattr(rules, name)) for name in options}
        given["encoding"] = self.encoding
        super().__init__(_game_type(has_recall_tensor(rules)), info, given)

    def new_initial_state(self) -> "UnoState":
        """The state before the cut, where chance picks the dealer."""
        return UnoState(self, self._root)

    def __reduce__(self) -> tuple[Any, ...]:
        # OpenSpiel's own pickle would bring back a game without its Python attributes.
        return UnoGame, (self.get_parameters(),)

    def make_py_observer(self, iig_obs_type: Any = None, params: Any = None) -> Any:
        """The observer of a seat's view, or with perfect recall of its information state.

        It is None for the public or the private part alone, as OpenSpiel expects of a missing kind.
        """
        if params:
            raise UnoError(f"The observers of {NAME} take no parameters. Give the game's encoding.")
        if not iig_obs_type:
            return _ViewObserver(self.encoding)
        is_own = iig_obs_type.private_info == pyspiel.PrivateInfoType.SINGLE_PLAYER
        if not (iig_obs_type.public_info and is_own):
            return None
        if iig_obs_type.perfect_recall:
            return _RecallObserver(self.rules)
        return _ViewObserver(self.encoding)


class UnoState(pyspiel.State):  # type: ignore[misc]
    """A history of `python_uno`. Actions have the ids of `game.rules.actions`.

    A chance outcome is a card, or the seat that deals first. `action_to_string` names both.
    """

    def __init__(self, game: UnoGame, node: Node) -> None:
        super().__init__(game)
        self._node = node

    def view(self, player: int | None = None) -> View:
        """What a seat may know, by default the one to act. Any agent of uno-env acts on it."""
        if not self._node.history.is_dealt:
            raise UnoError("There is no view before the deal. Apply chance outcomes first.")
        if player is None and self._node.player < 0:
            raise UnoError("No player is to act in this state. Say whose view you want.")
        return self._node.history.game.view(self._node.player if player is None else player)

    def current_player(self) -> int:
        """The seat to act, or OpenSpiel's number for chance or for the end."""
        return self._node.player

    def chance_outcomes(self) -> list[tuple[int, float]]:
        """Each outcome with its probability. Cards that are taken at once come in order of id."""
        return list(self._node.history.outcomes.items())

    def is_terminal(self) -> bool:
        """Whether the game has ended or been truncated."""
        return self._node.player == TERMINAL

    def returns(self) -> list[float]:
        """Each seat's reward, which is the rules' default one and is paid at the end."""
        return self._node.history.game.rewards

    def resample_from_infostate(self, player: int, sampler: Callable[[], float]) -> "UnoState":
        """A state that the seat can't tell from this one, dealt as by `View.sample`."""
        if self._node.player < 0:
            raise UnoError("No player is to act in this state. Resample where one is.")
        history = self._node.history.resampled(player, int(sampler() * _SEEDS))
        return UnoState(self.get_game(), Node(history))

    def _legal_actions(self, player: int) -> list[int]:
        return self._node.legal

    def _apply_action(self, action: int) -> None:
        node = self._node
        if action in node.legal:
            self._node = node.after(action)
        elif node.player == CHANCE:
            raise IllegalActionError(f"Chance can't give {action} now. See chance_outcomes().")
        elif node.player == TERMINAL:
            raise IllegalActionError("The game is over. Start a new one.")
        else:
            rules = node.history.game.rules
            raise IllegalActionError(
                refusal(rules, rules._catalog.action_id(action), node.player, node.legal)
            )

    def _action_to_string(self, player: int, action: int) -> str:
        rules = self._node.history.game.rules
        if player != CHANCE:
            return rules.actions[rules._catalog.action_id(action)]
        dealer = action - first_dealer(rules)
        return f"seat {dealer} deals" if dealer >= 0 else rules._catalog.cards[action]

    def __str__(self) -> str:
        history = self._node.history
        parts = [str(history.game)] if history.is_dealt else []
        if history.outcomes:
            parts.append(f"Chance is to act, after the steps {self.history()[-_STEPS_SHOWN:]}.")
        return "\n".join(parts)


class _ViewObserver:
    """OpenSpiel's PyObserver of what a seat sees now."""

    def __init__(self, encoding: str) -> None:
        self._encoding, encoder = encoding, built_in_encoder(encoding)
        self.tensor = np.zeros(encoder.size, np.float32)
        self.dict = {"observation": self.tensor.reshape(encoder.shape)}

    def set_from(self, state: UnoState, player: int) -> None:
        is_dealt = state._node.history.is_dealt
        observation = state.view(player).observation(self._encoding) if is_dealt else 0
        self.dict["observation"][...] = observation

    def string_from(self, state: UnoState, player: int) -> str:
        if state._node.history.is_dealt:
            return str(state.view(player))
        return state._node.information_state(player)


class _RecallObserver:
    """OpenSpiel's PyObserver of a seat's information state."""

    def __init__(self, rules: Rules) -> None:
        self._recall = RecallTensor(rules) if has_recall_tensor(rules) else None
        self.tensor = self._recall.tensor if self._recall else None
        self.dict = self._recall.fields if self._recall else {}

    def set_from(self, state: UnoState, player: int) -> None:
        if self._recall is None:
            raise UnoError(
                "This game has no information-state tensor. That needs one round for two players "
                f"with reshuffle='never' and up to {MOST_CARDS} cards, such as tiny or small. Use "
                "observation_tensor(), or information_state_string()."
            )
        self._recall.fill(player, state.view(player) if state._node.history.is_dealt else None)

    def string_from(self, state: UnoState, player: int) -> str:
        return state._node.information_state(player)


def state_like(game: UnoGame, view: View, seed: int) -> UnoState:
    """A state that fits the view of the seat to act. Its `history()` starts here."""
    return UnoState(game, Node(ExplicitGame(view.sample(seed), {})))


def load_game(
    rules: Rules | str = "official", *, players: int | None = None, encoding: str | None = None
) -> UnoGame:
    """`pyspiel.load_game("python_uno", ...)` for a `Rules` or a preset's name."""
    rules = resolve_rules(rules, players)
    preset, changed = nearest_preset(rules)
    parameters = {name: _as_parameter(name, getattr(rules, name)) for name in changed}
    return pyspiel.load_game(NAME, {"rules": preset, "encoding": encoding or "", **parameters})


def _as_parameter(name: str, value: Any) -> Any:
    if isinstance(value, bool):
        return "yes" if value else "no"
    if name == "new_cards":  # No card's name holds a semicolon.
        return json.dumps([card.to_dict() for card in value], separators=(";", ":"))
    return deck_as_text(value) if name == "deck" else value


pyspiel.register_game(_game_type(has_recall_tensor=False), UnoGame)
