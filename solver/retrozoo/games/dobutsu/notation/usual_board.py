"""For the notations of programs that know only the usual board."""

from retrozoo.core.errors import InvalidInputError
from retrozoo.core.game import Game
from retrozoo.games.dobutsu.variant import USUAL


def is_usual_board(game: Game) -> bool:
    return (game.board.files, game.board.ranks) == (USUAL.files, USUAL.ranks)


def insist_on_usual_board(game: Game, whose: str) -> None:
    if not is_usual_board(game):
        raise InvalidInputError(f"{whose} notation spells only the 3x4 board; use fen or sfen")
