// The ways to move about in the game on the board, add to it, or put another in its place.

import { go, shown, wantedState } from "../store.js";
import { count } from "../words.js";
import { entriesOf, mainPath, nearestLine, newGame, withLine } from "./lines.js";
import { isSomeonesGame } from "./players.js";

/** The changes that show a game at the end of its main line. */
export const atEndOf = (game) => ({ game, moves: mainPath(game), ply: game.moves.length });

/** The moves up to the position on the board. */
export const entriesSoFar = ({ game, moves, ply }) => entriesOf(game, moves).slice(0, ply);

/** Put another game on the board, and offer to undo that if there was anything to lose. */
export function begin(fields, changes = {}, options = {}) {
  const cleared = { file: null, draft: null, puzzle: null, unchecked: null };
  const left = whatIsLeft(shown.state);
  const undo = left && `You have left ${left}.`;
  return go({ ...atEndOf(newGame(fields)), ...cleared, ...changes }, { undo, ...options });
}

function whatIsLeft({ game, file, draft }) {
  if (file?.games.length > 1) return `a record of ${file.games.length} games`;
  if (game.moves.length) return `a game of ${count(game.moves.length, "move")}`;
  return draft && "a set-up";
}

/** Try some moves from the board, and show the first `shownCount`. The game keeps its own. */
export function tryMoves(entries, shownCount = entries.length) {
  const { state } = shown;
  const ply = state.ply + shownCount;
  if (entries.every(({ move }, at) => state.moves[state.ply + at] === move)) return go({ ply });
  const line = [...entriesSoFar(state), ...entries];
  return go({ ...withLine(state.game, line, isSomeonesGame(state)), ply });
}

export const goTo = (moves, ply) =>
  go({ moves, ply: Math.max(0, Math.min(ply, moves.length)) }, { replace: true });

export const goToPly = (ply) => goTo(wantedState().moves, ply);

export const goToMainPly = (ply) => goTo(mainPath(wantedState().game), ply);

/**
 * Go to where the line on the board leaves the game. One that goes on from the game's end begins by
 * repeating its last move, and leaves it only after that.
 */
export function returnToGame() {
  let found = nearestLine(shown.state.game, shown.state.moves);
  while (found.parent?.parent) found = found.parent;
  const isRepeat = found.parent?.path[found.offset] === found.path[found.offset];
  return goToMainPly(found.offset + (isRepeat ? 1 : 0));
}
