// Asking the engine about the position on the board.

import { ask } from "./api.js";
import { startOf } from "./game/lines.js";
import { toast } from "./notices.js";
import { shown } from "./store.js";
import { plies } from "./words.js";

const [SLOW_MS, SLOW_NOTICE_MS] = [4000, 5000];

const prepared = new Set(); // the games for which the engine has been asked to get ready
const ready = new Set(); // and those in which it has finished a search

/** A route's answer about the game so far. Only a game's first search may have to be compiled. */
async function consult(route, parameters, signal) {
  const { state, board } = shown;
  const notice = () => {
    if (!ready.has(board.name) && !signal.aborted)
      toast("The engine's first search of a game can take longer.", SLOW_NOTICE_MS);
  };
  const slow = setTimeout(notice, SLOW_MS);
  const question = { ...startOf(state.game), moves: state.moves.slice(0, state.ply) };
  const asking = ask(route, { ...question, ...parameters }, { signal });
  const answer = await asking.finally(() => clearTimeout(slow));
  if (answer.source === "search") ready.add(board.name);
  return answer;
}

/** The answer of /api/bestmove, with the move's `san`. */
export async function bestMove(level, signal) {
  const choice = await consult("bestmove", { level, seed: shown.state.seed }, signal);
  return { ...choice, ...shown.now.legal_moves.find(({ move }) => move === choice.move) };
}

export const acceptsDraw = async (level, side, signal) =>
  (await consult("draw", { level, side }, signal)).accepted;

/** A short search compiles the engine while the person thinks. The real one reports any failure. */
export function prepareEngine() {
  const position = shown.board.name;
  if (prepared.has(position)) return;
  prepared.add(position);
  ask("bestmove", { position, level: "easy" }).then(
    () => ready.add(position),
    () => prepared.delete(position),
  );
}

/** Where a move comes from, and whatever else the engine has to say. */
export function describeChoice({ source, depth, notes }) {
  const origin = source === "table" ? "From the tables." : `From a search ${plies(depth)} deep.`;
  return [origin, ...notes].join(" ");
}
