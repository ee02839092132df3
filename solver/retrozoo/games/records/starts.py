"""Where a game may have begun, and under which rules."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from retrozoo.core.errors import InvalidInputError, at_place, quote, unknown_name
from retrozoo.core.history import History, counters_of
from retrozoo.core.position import Position, game_of
from retrozoo.core.rule_sets import STANDARD
from retrozoo.games.names import definition_named, game_named
from retrozoo.games.parse import Reading, read_history, switches_by_game, with_rules
from retrozoo.games.records.customs import customs_of
from retrozoo.games.records.draft import Draft, Located
from retrozoo.games.registry import GAME_NAMES, GAME_WITH_VARIANTS, defined_type

_NO_VARIANT = ("", "?", "standard", "from position", "normal")
_GOROGORO_PLUS = re.compile(r"goro ?goro ?(?:plus|\+)", re.IGNORECASE)  # pychess's name for both


class Start(NamedTuple):
    history: History  # with no moves yet
    is_usual: bool  # whether it is where a game begins, and not a set position
    notes: tuple[str, ...] = ()


def possible_starts(draft: Draft, reading: Reading) -> Iterator[Start | InvalidInputError]:
    """The likeliest first. A record that does not name its game may be of any.

    A record's own position prevails over the user's `start`, and that over a mere name of a game.
    """
    game = _variant(draft)
    given = reading.start or game
    named = len(draft.starts) == 1 and game_named(draft.starts[0].text)
    if draft.starts and not (named and reading.start and not draft.top_gives_handicap):
        texts = draft.starts
    else:
        texts = [Located(text, draft.line) for text in ([given] if given else GAME_NAMES)]
    for text, line in texts:
        try:
            yield from _set_up(text, game, draft, reading)
        except InvalidInputError as error:
            yield at_place(error, f"line {line}")


def _variant(draft: Draft) -> str | None:
    variant = draft.tags.get("Variant", "")
    if _GOROGORO_PLUS.fullmatch(variant):
        if not draft.starts or re.search(r"\[\w*[LNln]", draft.starts[0].text):
            raise InvalidInputError(
                f"line {draft.line}: this is Goro goro plus, with a lance and a knight in each "
                "hand; retrozoo plays only the plain start"
            )
        return "gorogoro"
    if definition_named(variant):
        return GAME_WITH_VARIANTS
    if not (game := game_named(variant)) and variant.lower() not in _NO_VARIANT:
        raise at_place(unknown_name("variant", variant, GAME_NAMES), f"line {draft.line}")
    return game


def _set_up(text: str, game: str | None, draft: Draft, reading: Reading) -> Iterator[Start]:
    """What a position or a game's name stands for in a draft.

    The user's handicap, variant and rules prevail over the record's tags. A name can give several
    starts, the likeliest first: KIF has the giver of a handicap at the top, and some sites mirror
    Jungle's start.
    """
    is_usual = bool(game_named(text))
    tagged = draft.tags.get("Handicap", "").lower().replace(",", " ").split()
    without = (reading.without or tagged) if is_usual else ()
    tagged_variant = defined_type(
        draft.tags.get("Definition") or definition_named(draft.tags.get("Variant", ""))
    )
    notation, variant = reading.notation or draft.notation, reading.variant or tagged_variant
    given = read_history(text, Reading(STANDARD, tuple(without), notation, variant))
    if game not in (None, given.position.game):
        title = game_of(given.position).title
        raise InvalidInputError(f"the variant is {game}, but the position is one of {title}")
    start, notes = _under_rules(given.position, draft.tags.get("Rules") or STANDARD, reading.rules)
    if tagged_variant not in (None, type(start)):
        notes += (f"The record has another variant, but is read as {game_of(start).title}.",)
    if note := draft.start_notes.get(text):
        notes += (note,)
    counters = counters_of(given)
    if draft.is_kif and not is_usual and draft.moves and draft.moves[0].number:
        counters = counters._replace(ply=draft.moves[0].number)
    if without and draft.top_gives_handicap:
        yield Start(History(start.swapped()), is_usual, notes)
    yield Start(History(start, *counters), is_usual, notes)
    if is_usual and customs_of(start.game).mirrored_start:
        note = (
            "The moves do not fit the usual start, so they are played from its mirror image, "
            "where several sites begin."
        )
        yield Start(History(start.mirrored()), is_usual, (*notes, note))


def _under_rules(start: Position, tagged: str, chosen: str) -> tuple[Position, tuple[str, ...]]:
    """The rules that the user has chosen, if they are this game's, or else the record's own."""
    as_chosen = with_rules(start, chosen)
    if as_chosen.rules == start.rules:
        if tagged != STANDARD and start.game not in switches_by_game(tagged):
            return start, (f"The rules {quote(tagged)} are another game's, and are left aside.",)
        return with_rules(start, tagged), ()
    if tagged in (STANDARD, as_chosen.rules, chosen):
        return as_chosen, ()
    note = (
        f"The record's rules are {quote(tagged)}, but it is read under {as_chosen.rules}, as asked."
    )
    return as_chosen, (note,)
