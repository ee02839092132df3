"""The options that choose a table of Dōbutsu."""

from dataclasses import dataclass
from typing import Any, Self

from retrozoo.games.dobutsu.game import GAME
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.variant import USUAL, Variant
from retrozoo.games.dobutsu.variant_file import load_variant
from retrozoo.games.selection import Selection


@dataclass(frozen=True)
class DobutsuSelection(Selection):
    """One table. A material such as GGEvECC chooses no table, but some of its positions."""

    game = GAME
    advice = "for a handicap game, use --without elephant"

    variant: Variant = USUAL
    without: tuple[str, ...] = ()

    @classmethod
    def of(cls, *, variant: Any = None, **options: object) -> Self:
        return super().of(variant=load_variant(variant), **options)

    @property
    def material(self) -> Material:
        return self.variant.material.without(self.without)

    @property
    def switches(self) -> int:
        return self.variant.switches_with(self.rules)
