// One form for a reviewed move, whether a table or a search has judged it.

import { html } from "../dom.js";
import { longValue, plies } from "../words.js";

const SIGNS = { blunder: "??", inaccuracy: "?!" };
const [MATE, MATE_THRESHOLD] = [30000, 29000]; // a search scores a win in n plies as MATE - n
const CLEAR_LEAD = 400; // the score at which a bar in the chart has three quarters of its length

/**
 * Return null for a move that is not judged. `before` and `after` are the values of the best move
 * and of this one: each has `words`, a `lead` from -1 to 1 for the mover, and an exact `outcome` or
 * a `score`. The draw rules are applied to the outcomes, as they were to the mark.
 */
export function judgementOf(move) {
  if (move?.mark) {
    return {
      mark: move.mark,
      isExact: true,
      before: exactValue(move.before, move.best_plies, move.best_clock, move.best_draws_by),
      after: exactValue(move.after, move.plies, move.clock, move.draws_by),
      best: { move: move.best[0], san: move.best_san[0] },
    };
  }
  if (!move?.engine) return null;
  const { mark, score, best_score, best, best_san } = move.engine;
  const [before, after] = [best_score, score].map(estimatedValue);
  return { mark, isExact: false, before, after, best: { move: best, san: best_san } };
}

function exactValue(outcome, plies, clock, drawsBy) {
  if (drawsBy) return { outcome: "draw", words: `draw by ${drawsBy}`, lead: 0 };
  const words = longValue({ outcome, plies, is_unknown: clock === null }).toLowerCase();
  const sign = { win: 1, draw: 0, loss: -1 }[outcome];
  return { outcome, words, lead: sign * (0.3 + 0.7 * 0.96 ** plies) }; // a near win counts for more
}

function estimatedValue(score) {
  const words =
    Math.abs(score) >= MATE_THRESHOLD
      ? `${score > 0 ? "win" : "loss"} within ${plies(MATE - Math.abs(score))}`
      : `score of ${score > 0 ? "+" : ""}${score}`;
  return { score, words, lead: Math.tanh(score / CLEAR_LEAD) };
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
  const played = `${move.san} (dashed) was played here, a ${after.words}.`;
  return `${played} ${best.san} keeps a ${before.words}.${source}`;
}
