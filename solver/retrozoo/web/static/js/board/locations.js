// A location is where a piece can be picked up or put down: a square ("b2"), a piece in a hand
// ("hand:C", "hand:c") and, while setting up, "new:C", "tray:first" or "bin".

import { symbolOf } from "./pieces.js";

export const NO_PIECES = { pieces: {}, hands: { first: "", second: "" } };

/** The origin and the target of a move in coordinates. */
export function moveEnds(move, side) {
  const from = move[1] === "@" ? `hand:${symbolOf({ symbol: move[0] }, side)}` : move.slice(0, 2);
  return { from, to: move.slice(2, 4) };
}

/** The piece at a location, if there is one. */
export const pieceAt = (pieces, location) =>
  location.match(/^(?:hand|new):(.+)/)?.[1] ?? pieces[location];

/** The squares' names, row by row from the top, with the player `view` at the bottom. */
export function rowsOf({ files, ranks }, view) {
  const row = (rank) => Array.from({ length: files }, (_, file) => `${"abcdefghi"[file]}${rank}`);
  const rows = Array.from({ length: ranks }, (_, index) => row(ranks - index));
  return view === "first" ? rows : rows.reverse().map((squares) => squares.reverse());
}

export const elementAt = (location) => document.querySelector(`[data-location="${location}"]`);
