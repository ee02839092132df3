// Asking the engine about the position on the board.

import { ask } from "./api.js";
import { toast } from "./notices.js";
import { gameSoFar, shown } from "./store.js";
import { plies } from "./words.js";

const [SLOW_MS, SLOW_NOTICE_MS] = [3000, 6000];
const SLOW_NOTICE =
  "The engine compiles itself before its first search of a game. That happens once.";

/** The answer of /api/bestmove, with the move's `san`. */
export async function bestMove(level, signal) {
  const question = { ...gameSoFar(), level, seed: shown.state.seed };
  const slow = setTimeout(() => toast(SLOW_NOTICE, SLOW_NOTICE_MS), SLOW_MS);
  const choice = await ask("bestmove", question, { signal }).finally(() => clearTimeout(slow));
  return { ...choice, san: shown.now.legal_moves.find(({ move }) => move === choice.move).san };
}

const prepared = new Set();

/** A short search compiles the engine while the person thinks. The real one reports any failure. */
export function prepareEngine() {
  const position = shown.game.name;
  if (prepared.has(position)) return;
  prepared.add(position);
  ask("bestmove", { position, level: "easy" }).catch(() => prepared.delete(position));
}

/** Where a move comes from, and whatever else the engine has to say. */
export function describeChoice({ source, depth, notes }) {
  const origin = source === "table" ? "From the tables." : `From a search ${plies(depth)} deep.`;
  return [origin, ...notes].join(" ");
}
