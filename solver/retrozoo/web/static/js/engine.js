// Asking the engine about the position on the board.

import { ask } from "./api.js";
import { gameSoFar, shown } from "./store.js";

/** The answer of /api/bestmove, with the move's `san`. */
export async function bestMove(level, signal) {
  const choice = await ask("bestmove", { ...gameSoFar(), level }, { signal });
  return { ...choice, san: shown.now.legal_moves.find(({ move }) => move === choice.move).san };
}

export const describeSource = ({ source, depth }) =>
  source === "table" ? "from the tables" : `from a search to depth ${depth}`;
