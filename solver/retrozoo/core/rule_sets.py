"""A game's house rules. A rule set is a frozen set of switches, one bit of an integer each."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from retrozoo.core.errors import InvalidInputError, quote, unknown_name

STANDARD = "standard"


@dataclass(frozen=True)
class RuleBook:
    """The switches and the named rule sets of one game. The standard rules have no switch on."""

    switches: Mapping[str, int] = field(default_factory=dict)
    presets: Mapping[str, int] = field(default_factory=lambda: {STANDARD: 0})
    conflicts: tuple[int, ...] = ()  # switches that contradict each other

    def parse(self, text: str) -> int:
        """The switches of text such as "leiden" or "standard,no-far-drop"."""
        known = {**self.presets, **self.switches}
        chosen = 0
        for word in text.lower().split(","):
            if word.strip() not in known:
                raise unknown_name("rule set or switch", word.strip(), known)
            chosen |= known[word.strip()]
        for conflict in self.conflicts:
            if chosen & conflict == conflict:
                both = " and ".join(self.switch_names(conflict))
                raise InvalidInputError(f"the rules {quote(text)} have both {both}; choose one")
        return chosen

    def allows(self, chosen: int) -> bool:
        return not chosen & ~sum(self.switches.values()) and all(
            chosen & conflict != conflict for conflict in self.conflicts
        )

    def name(self, chosen: int) -> str:
        """The one spelling of a rule set that tables record: the nearest preset, then the rest."""
        fitting = [name for name, bits in self.presets.items() if chosen & bits == bits]
        preset = max(fitting, key=lambda name: self.presets[name].bit_count())
        return ",".join([preset, *self.switch_names(chosen & ~self.presets[preset])])

    def switch_names(self, chosen: int) -> list[str]:
        return [name for name, bit in self.switches.items() if chosen & bit]
