// Asking the engine about the position on the board.

import { ask } from "./api.js";
import { gameSoFar, shown } from "./store.js";
import { plies } from "./words.js";

/** The answer of /api/bestmove, with the move's `san`. */
export async function bestMove(level, signal) {
  const choice = await ask("bestmove", { ...gameSoFar(), level, seed: shown.state.seed }, { signal });
  return { ...choice, san: shown.now.legal_moves.find(({ move }) => move === choice.move).san };
}

/** Where a move comes from, and whatever else the engine has to say. */
export function describeChoice({ source, depth, notes }) {
  const origin = source === "table" ? "From the tables." : `From a search ${plies(depth)} deep.`;
  return [origin, ...notes].join(" ");
}
