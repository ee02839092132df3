"""Positions of Dōbutsu shōgi and of its variants."""

from collections.abc import Iterable
from typing import Any, Self

from retrozoo.core.game import Game
from retrozoo.core.position import from_setup, from_state, game_of, notation_of, setup_of, state_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.dobutsu.game import VariantPosition, subclass_for
from retrozoo.games.dobutsu.variant import BUILT_IN, USUAL, Variant
from retrozoo.games.dobutsu.variant_file import VariantLike, load_variant
from retrozoo.notation.ranks import width_of

_BY_SHAPE = {(variant.files, variant.ranks): variant for variant in BUILT_IN.values()}


class Position(VariantPosition):
    """A position of Dōbutsu shōgi, or of a `variant` of it. One on a built-in board needs none."""

    __slots__ = ()

    def __new__(cls, fen: str = "", rules: str = STANDARD, *, variant: VariantLike = None) -> Self:
        if variant is None and cls is Position:
            shape = width_of(fen.strip().partition("/")[0]), fen.count("/") + 1
            variant = _BY_SHAPE.get(shape)
        return object.__new__(cls._of(variant))

    def __init__(self, fen: str, rules: str = STANDARD, *, variant: VariantLike = None) -> None:
        super().__init__(fen, rules)

    @classmethod
    def start(
        cls, rules: str = STANDARD, without: Iterable[str] = (), *, variant: VariantLike = None
    ) -> Self:
        """The starting position, `without` some pieces in a handicap game.

        A piece that is named is taken from the first player, or from the second if the first has
        no more of it.
        """
        chosen = cls._variant if variant is None else load_variant(variant)
        own, whole = cls._of(chosen), chosen.material
        setup = setup_of(own(chosen.start, rules))
        pieces, hands = dict(setup.pieces), list(setup.hands)
        for name in whole.without(without).missing_from(whole):
            letter = name[0].upper()
            owned = [symbol[-1] for symbol in (*pieces.values(), *hands)]
            letter = letter if letter in owned else letter.lower()
            if squares := [square for square in pieces if pieces[square][-1] == letter]:
                del pieces[min(squares)]
            else:
                hands.remove(letter)
        return from_setup(own, setup._replace(pieces=pieces, hands=tuple(hands)), rules)

    @property
    def variant(self) -> Variant:
        """The board, start, switches and steps. The usual game's has the name "3x4"."""
        return self._variant

    def __repr__(self) -> str:
        text = super().__repr__()
        return text if self._variant.is_built_in else f"{text[:-1]}, variant={self._variant!r})"

    def __reduce_ex__(self, protocol: Any) -> Any:
        if self._variant == USUAL:
            return super().__reduce_ex__(protocol)
        return _restore, (self._variant, state_of(self), notation_of(self))

    @classmethod
    def _of(cls, variant: VariantLike) -> type[Self]:
        if variant is None or (chosen := load_variant(variant)) == cls._variant:
            return cls
        return position_class(chosen)  # type: ignore[return-value]


_classes: dict[Variant, type[Position]] = {USUAL: Position}


def position_class(variant: VariantLike) -> type[Position]:
    """The class of a variant's positions. There is one, so that equal positions compare equal."""
    chosen = load_variant(variant)
    if chosen not in _classes:
        _classes.setdefault(chosen, subclass_for(Position, chosen))
    return _classes[chosen]


def built_in_classes() -> list[type[Position]]:
    return [position_class(variant) for variant in BUILT_IN.values()]


def variant_of(game: Game) -> Variant:
    return next(variant for variant, cls in list(_classes.items()) if game_of(cls) is game)


def _restore(variant: Variant, state: tuple[int, ...], notation: str) -> Position:
    return from_state(position_class(variant), state, notation)
