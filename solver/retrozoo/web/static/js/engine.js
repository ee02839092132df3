// Asking the engine about the position on the board.

import { request } from "./api.js";
import { startOf } from "./game.js";
import { toast } from "./notices.js";
import { shown } from "./store.js";
import { plies } from "./words.js";

const [SLOW_MS, SLOW_NOTICE_MS] = [4000, 5000];

const prepared = new Set(); // the games whose JIT warm-up has been requested
const ready = new Set(); // and those in which it has finished a search

/** Call one of the engine's routes with the game so far. A first search may have to compile. */
async function askEngine(route, parameters, signal) {
  const { state, board } = shown;
  const notice = () => {
    if (!ready.has(board.name) && !signal.aborted)
      toast("The engine's first search of a game can take longer.", SLOW_NOTICE_MS);
  };
  const slow = setTimeout(notice, SLOW_MS);
  const query = { ...startOf(state.game), moves: state.moves.slice(0, state.ply) };
  const asking = request(route, { ...query, ...parameters }, { signal });
  const answer = await asking.finally(() => clearTimeout(slow));
  if (answer.source === "search") ready.add(board.name);
  return answer;
}

/** The response of /api/bestmove, with the move's `san`. */
export async function bestMove(level, signal) {
  const choice = await askEngine("bestmove", { level, seed: shown.page.settings.seed }, signal);
  return { ...choice, ...shown.now.legal_moves.find(({ move }) => move === choice.move) };
}

export const acceptsDraw = async (level, side, signal) =>
  (await askEngine("draw", { level, side }, signal)).accepted;

/** A short search compiles the engine while the person thinks. The real one reports any failure. */
export function prepareEngine() {
  const position = shown.board.name;
  if (prepared.has(position)) return;
  prepared.add(position);
  request("bestmove", { position, level: "easy" }).then(
    () => ready.add(position),
    () => prepared.delete(position),
  );
}

/** Say where the engine's move comes from, and add its notes. */
export function describeChoice({ source, depth, notes }) {
  const origin = source === "table" ? "From the tables." : `From a search ${plies(depth)} deep.`;
  return [origin, ...notes].join(" ");
}
