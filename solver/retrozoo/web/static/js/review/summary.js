// A review in a few sentences, each of which claims only what was judged.

import { playerName } from "../status.js";
import { shown } from "../store.js";
import { count, numberAt, opponentOf } from "../words.js";
import { isMistake, judgementOf } from "./judgements.js";

const HOPELESS = -500; // a search's score

export const titleOf = (move) => `${numberAt(shown.now.start, move.ply - 1)} ${move.san}`;

/**
 * The move after which the outcome never changed again. Where the tables know of none, it is the
 * loser's last blunder by the engine's estimate, if possible from a position that still had hope.
 */
export function turningPoint({ moves, last_blunder }) {
  if (last_blunder) return moves[last_blunder - 1];
  const winner = shown.ending?.winner;
  const isFatal = (move) => move.engine?.mark === "blunder" && move.player !== winner;
  const blunders = winner ? moves.filter(isFatal) : [];
  const fromPlayable = blunders.findLast((move) => move.engine.best_score > HOPELESS);
  return fromPlayable ?? blunders.at(-1) ?? null;
}

export function headline(review) {
  const [move, { ending }] = [turningPoint(review), shown];
  const judged = review.moves.filter(judgementOf);
  if (!judged.length) return "No move has been judged.";
  if (!move) return withoutTurn(review, judged);
  if (!move.mark) return `By the engine's estimate, ${titleOf(move)} lost the game.`;
  const change = `it turned a ${move.before} into a ${move.after}`;
  if (move.after === "loss" && ending?.winner === opponentOf(move.player))
    return `${titleOf(move)} lost the game: ${change}.`;
  return `${titleOf(move)} was the last move to change the outcome: ${change}.`;
}

function withoutTurn({ moves }, judged) {
  if (!judged.some(isMistake)) {
    const isAll = judged.length === moves.length;
    const scope = isAll ? "move" : `judged move (${judged.length} of ${moves.length})`;
    const isExact = judged.every((move) => move.mark);
    return isExact
      ? `Every ${scope} was the best.`
      : `The engine finds no fault with any ${scope}.`;
  }
  const first = moves.find((move) => move.mark);
  if (!first) return "The engine finds no one move that decided the game.";
  const favoured = { win: first.player, loss: opponentOf(first.player) }[first.before];
  const outcome = favoured ? `a win for ${playerName(favoured)}` : "a draw";
  return `From ${first.ply === 1 ? "the start" : titleOf(first)} it was ${outcome}, and no move changed that.`;
}

/** How much of the game the tables cover, and how the rest is judged; "" if they cover it all. */
export function coverage({ moves, covered_from: from }, isSearching) {
  const exact = moves.filter((move) => move.mark).length;
  if (exact === moves.length) return "";
  const tables = from
    ? `The tables cover this game from ${titleOf(moves[from - 1])}: ${exact} of ${count(moves.length, "ply", "plies")}.`
    : "No table covers this game.";
  if (isSearching) return `${tables} The engine is estimating the other moves…`;
  const isEstimated = moves.some((move) => move.engine);
  return `${tables} ${isEstimated ? "Hollow marks with ≈ are the engine's estimates." : "The other moves are not judged."}`;
}
