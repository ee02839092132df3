"""The PGN file in which `play` keeps a game, after any games that it already has."""

import os
import re
from pathlib import Path

from retrozoo.cli.saving import format_in_name, saving
from retrozoo.core.errors import InvalidInputError, quote
from retrozoo.core.words import size
from retrozoo.games.records.draft import LONGEST_RECORD
from retrozoo.storage.atomic import file_to_replace, output_file
from retrozoo.storage.claims import taking_turns
from retrozoo.storage.folder import user_path

# A byte order mark, blanks and comments, and then a tag or nothing.
_PGN = re.compile(rb'(?:\xef\xbb\xbf)?(?:\s|[%;].*|\{[^}]*\})*+(?:\[\s*[A-Z]\w*\s*"|\Z)')


class GameFile:
    """A file that cannot take a game is refused at once, and one that is not PGN is left alone."""

    def __init__(self, name: Path) -> None:
        self.name, self._path = name, user_path(name, "the record")
        self._saved = b""  # this game, as it was last written
        self._attempt: tuple[bytes, bytes] | None = None  # the file and the game, while writing
        format_in_name(name, ["pgn"])
        with saving(name):
            self.is_stream = file_to_replace(self._path) is None
            self._read()

    @property
    def has_game(self) -> bool:
        return bool(self._saved)

    def write(self, pgn: str) -> None:
        """Add the game, or bring it up to date. Other games may have been added meanwhile."""
        if (game := pgn.encode()) == self._saved and self.is_stream:
            return
        with saving(self.name), taking_turns(Path(os.path.realpath(self._path)).parent):
            before, after = self._read(), b""
            if self._attempt and self._attempt[0] == before:  # Ctrl-C came just after the rename
                self._saved = self._attempt[1]
            if self._saved and self._saved in before:
                if game == self._saved:
                    return
                before, _, after = before.rpartition(self._saved)
            elif before.strip():
                before += b"\n" if before.endswith(b"\n") else b"\n\n"
            self._attempt = (games := before + game + after), game
            with output_file(self._path) as file:
                file.write(games)
        self._saved, self._attempt = game, None

    def _read(self) -> bytes:
        if self.is_stream or not self._path.exists():
            return b""
        with self._path.open("rb") as file:
            games = file.read(LONGEST_RECORD + 1)
        if not _PGN.match(games):
            problem = "it does not begin with a PGN tag in UTF-8"
        elif len(games) > LONGEST_RECORD:
            problem = f"it is over {size(LONGEST_RECORD)}, the limit for a record"
        else:
            return games
        raise InvalidInputError(
            f"cannot add a game to {quote(str(self.name), 300)}: {problem}; choose another name"
        )
