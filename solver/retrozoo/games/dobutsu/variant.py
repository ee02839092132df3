"""What tells Dōbutsu's variants apart: the board, the start, the switches and the steps."""

import hashlib
import json
import re
import shlex
import unicodedata
from dataclasses import dataclass
from functools import cached_property

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.game import Game
from retrozoo.core.rule_sets import RuleBook
from retrozoo.core.scalar import SWITCHES
from retrozoo.games.dobutsu import rules
from retrozoo.games.dobutsu.material import Material
from retrozoo.games.dobutsu.pieces import NAMES, Steps, read_steps, write_steps

RULE_BOOK = RuleBook(
    switches={
        "no-far-drop": rules.NO_FAR_DROP,
        "safe-try": rules.SAFE_TRY,
        "no-drops": rules.NO_DROPS,
        "no-try": rules.NO_TRY,
        "no-promotion": rules.NO_PROMOTION,
    },
    conflicts=(rules.SAFE_TRY | rules.NO_TRY,),
)
USUAL_STEPS = ((), *map(read_steps, ("fW", "F", "W", "K", "WfF")))  # by kind


@dataclass(frozen=True, repr=False)
class Variant:
    """A game of Dōbutsu's family. `load_variant` makes one, and checks it."""

    name: str
    start: str  # FEN, without its counters
    switches: int = 0  # always on, beside those that a user adds
    steps: tuple[Steps, ...] = USUAL_STEPS  # by kind

    @cached_property
    def ranks(self) -> int:
        return self.start.count("/") + 1

    @cached_property
    def files(self) -> int:
        rank = self.start.partition("/")[0]
        return sum(int(each) if each.isdigit() else each.isalpha() for each in rank)

    @cached_property
    def squares(self) -> int:
        return self.files * self.ranks

    @cached_property
    def material(self) -> Material:
        """The pieces of the start."""
        return Material(*map(self.start.upper().count, "CEG"))

    @cached_property
    def is_built_in(self) -> bool:
        return BUILT_IN.get(self.name) == self

    @cached_property
    def definition(self) -> str:
        """The keys of its file as a line of JSON. Equal variants give the same text."""
        steps = {piece: write_steps(self.steps[kind]) for kind, piece in NAMES.items()}
        switches = RULE_BOOK.name(self.switches)
        return json.dumps(
            {"name": self.name, "start": self.start, "rules": switches, "steps": steps}
        )

    @cached_property
    def stem(self) -> str:
        """Its part of a file's name, which changes whenever a user's definition does."""
        if self.is_built_in:
            return self.name
        letters = unicodedata.normalize("NFKD", self.name).encode("ascii", "ignore").decode()
        fingerprint = hashlib.sha256(self.definition.encode()).hexdigest()[:8]
        return "-".join([*re.findall("[a-z0-9]+", letters.lower()[:40]), fingerprint])

    def switches_with(self, added: str | int) -> int:
        """Its own switches, and those of a rule set that a user adds."""
        switches = self.switches | (RULE_BOOK.parse(added) if isinstance(added, str) else added)
        if self.switches and not RULE_BOOK.allows(switches):
            RULE_BOOK.parse(RULE_BOOK.name(switches))  # to say which two are at odds
        return switches

    def new_state(self, switches: int = 0) -> list[int]:
        """The state of its empty board."""
        state = list(self._empty_state)
        state[SWITCHES] = switches | self.switches
        return state

    @cached_property
    def _empty_state(self) -> list[int]:
        return rules.empty_state(self.files, self.ranks, self.steps)

    @cached_property
    def own_slots(self) -> list[tuple[int, int]]:
        """Where a state tells the variant, and what it holds there."""
        return [(slot, entry) for slot, entry in enumerate(self._empty_state) if entry]

    def __hash__(self) -> int:
        return hash(self.start)  # every probe asks, and the steps are slow to hash

    def __str__(self) -> str:
        """What to write after --variant."""
        return self.name if self.is_built_in else shlex.quote(SOURCES.get(self, self.definition))

    def __repr__(self) -> str:
        return f"<Variant {self.name}: {self.start}>"


SOURCES: dict[Variant, str] = {}  # the file that each was last read from

USUAL = Variant("3x4", "gle/1c1/1C1/ELG[] w")
BUILT_IN = {
    variant.name: variant
    for variant in (
        USUAL,
        Variant("3x5", "gle/1c1/3/1C1/ELG[] w"),
        Variant("3x6", "gle/1c1/3/3/1C1/ELG[] w"),
    )
}


def is_usual_board(game: Game) -> bool:
    return (game.board.files, game.board.ranks) == (USUAL.files, USUAL.ranks)


def insist_on_usual_board(game: Game, whose: str) -> None:
    """For the notations of programs that know no other."""
    if not is_usual_board(game):
        raise InvalidInputError(f"{whose} notation spells only the 3x4 board; use fen or sfen")
