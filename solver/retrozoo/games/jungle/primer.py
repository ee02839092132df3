"""The rules in force in a few lines, for someone in the middle of a game."""

from retrozoo.core.scalar import SWITCHES, State
from retrozoo.games.jungle import rules
from retrozoo.games.jungle.position import GAME


def primer(state: State) -> list[str]:
    def either(switch: int, on: str, off: str) -> str:
        return on if state[SWITCHES] & switch else off

    ranks = ", ".join(f"{kind.rank} {kind.name} ({kind.letter})" for kind in GAME.kinds.values())
    usually = either(rules.ELEPHANT_TAKES_RAT, "the rat too", "the rat only on a trap")
    elephant = either(rules.ELEPHANT_NEVER_TAKES_RAT, "no rat, even on a trap", usually)
    bank = either(
        rules.RATS_FIGHT_ACROSS_BANK, "only a rat captures, and only a rat", "none captures"
    )
    tiger = either(rules.TIGER_LENGTHWISE_ONLY, " (the tiger only lengthwise)", "")
    trapped = either(rules.TRAPPED_CANNOT_CAPTURE, ", and cannot capture from there", "")
    return [
        f"The ranks: {ranks}.",
        "An animal steps one square straight, and captures an equal or lower rank.",
        f"The rat captures the elephant, and the elephant captures {elephant}.",
        f"Only the rat swims (~). Between land and water, {bank}.",
        f"The lion and the tiger leap a river{tiger}, unless a rat swims in the way.",
        f"An enemy on one of your traps (#) can be captured by any of your animals{trapped}.",
        "Win by entering the enemy's den (@), or by capturing every enemy.",
    ]
