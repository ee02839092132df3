// A reviewed move as the page tells of it, whether a table or a search has judged it.

import { html } from "../dom.js";
import { longValue, plies } from "../words.js";

const SIGNS = { blunder: "??", inaccuracy: "?!" };
const [WON, FORCED] = [30000, 29000]; // a search scores a win in n plies as WON - n
const CLEAR_LEAD = 400; // the score at which a bar in the chart has three quarters of its length

/**
 * Null for a move that is not judged. `before` and `after` are the values of the best move and of
 * this one, in words, and `lead` goes from -1 to 1 for the mover.
 */
export function judgementOf(move) {
  if (!move?.mark) return move?.engine ? estimated(move.engine) : null;
  const value = (outcome, plies, clock) => longValue({ outcome, plies, clock }).toLowerCase();
  const sign = { win: 1, draw: 0, loss: -1 }[move.after];
  return {
    mark: move.mark,
    isExact: true,
    before: value(move.before, move.best_plies, move.best_clock),
    after: move.draws_by ? `draw by ${move.draws_by}` : value(move.after, move.plies, move.clock),
    best: { move: move.best[0], san: move.best_san[0] },
    lead: sign * (0.3 + 0.7 * 0.96 ** move.plies), // a near win counts for more than a far one
  };
}

function estimated({ mark, score, best_score, best, best_san }) {
  const value = (number) =>
    Math.abs(number) >= FORCED
      ? `${number > 0 ? "win" : "loss"} within ${plies(WON - Math.abs(number))}`
      : `score of ${number > 0 ? "+" : ""}${number}`;
  return {
    mark,
    isExact: false,
    before: value(best_score),
    after: value(score),
    best: { move: best, san: best_san },
    lead: Math.tanh(score / CLEAR_LEAD),
  };
}

export const isMistake = (move) => judgementOf(move)?.mark in SIGNS;

/** An estimate's mark is hollow, and begins with ≈. */
export function markOf(move) {
  if (!isMistake(move)) return null;
  const { mark, isExact } = judgementOf(move);
  const attributes = {
    class: `badge ${mark}${isExact ? "" : " estimate"}`,
    title: isExact ? mark : `${mark}, by the engine's estimate`,
    "data-sign": SIGNS[mark],
  };
  return html("span", attributes, isExact ? "" : "≈", SIGNS[mark]);
}

export function describeMistake(move) {
  const { before, after, best, isExact } = judgementOf(move);
  const source = isExact ? "" : " That is the engine's estimate.";
  const played = `${move.san} (dashed) was played here, a ${after}.`;
  return `${played} ${best.san} keeps a ${before}.${source}`;
}
