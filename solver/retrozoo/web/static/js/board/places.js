// A place is where a piece can be picked up or put down: a square ("b2"), a kind in a hand
// ("hand:C", "hand:c") and, while setting up, "new:C", "tray:first" or "bin".

import { symbolOf } from "./pieces.js";

export const NO_PIECES = { pieces: {}, hands: { first: "", second: "" } };

/** The places that a move in coordinates joins. */
export function endsOf(move, side) {
  const from = move[1] === "@" ? `hand:${symbolOf({ symbol: move[0] }, side)}` : move.slice(0, 2);
  return { from, to: move.slice(2, 4) };
}

/** The piece at a place, if there is one. */
export const pieceAt = (pieces, place) => place.match(/^(?:hand|new):(.+)/)?.[1] ?? pieces[place];

/** The squares' names, row by row from the top, with the player `view` at the bottom. */
export function rowsOf({ files, ranks }, view) {
  const row = (rank) => Array.from({ length: files }, (_, file) => `${"abcdefghi"[file]}${rank}`);
  const rows = Array.from({ length: ranks }, (_, index) => row(ranks - index));
  return view === "first" ? rows : rows.reverse().map((squares) => squares.reverse());
}

export const elementAt = (place) => document.querySelector(`[data-place="${place}"]`);
