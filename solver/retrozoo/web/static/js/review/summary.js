// A review in a few sentences, each of which claims only what was judged.

import { playerName } from "../status.js";
import { shown } from "../store.js";
import { numberAt, opponentOf, plies } from "../words.js";
import { isMistake, judgementOf } from "./judgements.js";

const HOPELESS = -500; // a search's score

export const numberedMove = (move) => `${numberAt(shown.now.start, move.ply - 1)} ${move.san}`;

/**
 * The move after which the outcome never changed again. Where the tables know of none, it is the
 * loser's last blunder by the engine's estimate, if possible from a position that still had hope.
 */
export function decidingMove({ moves, last_blunder }) {
  if (last_blunder) return moves[last_blunder - 1];
  const winner = shown.ending?.winner;
  const isFatal = (move) => move.engine?.mark === "blunder" && move.player !== winner;
  const blunders = winner ? moves.filter(isFatal) : [];
  const fromPlayable = blunders.findLast((move) => move.engine.best_score > HOPELESS);
  return fromPlayable ?? blunders.at(-1) ?? null;
}

/** For a review that has judged at least one move. */
export function headline(review) {
  const [move, { ending }] = [decidingMove(review), shown];
  if (!move) return withoutDecidingMove(review);
  if (!move.mark) return `By the engine's estimate, ${numberedMove(move)} lost the game.`;
  const change = `it turned a ${move.before} into a ${move.after}`;
  if (move.after === "loss" && ending?.winner === opponentOf(move.player))
    return `${numberedMove(move)} lost the game: ${change}.`;
  return `${numberedMove(move)} was the last move to change the outcome: ${change}.`;
}

function withoutDecidingMove({ moves }) {
  const judged = moves.filter(judgementOf);
  if (!judged.some(isMistake)) {
    const isAll = judged.length === moves.length;
    const scope = isAll ? "move" : `judged move (${judged.length} of ${moves.length})`;
    const isExact = judged.every((move) => move.mark);
    return isExact
      ? `Every ${scope} was the best.`
      : `The engine finds no fault with any ${scope}.`;
  }
  const first = moves.find((move) => move.mark);
  if (!first) return "The engine finds no single move that decided the game.";
  const favoured = { win: first.player, loss: opponentOf(first.player) }[first.before];
  const outcome = favoured ? `a win for ${playerName(favoured)}` : "a draw";
  const since = first.ply === 1 ? "the start" : numberedMove(first);
  return `From ${since} it was ${outcome}, and no move changed that.`;
}

/** How much of the game the tables cover, and how the rest is judged; "" if they cover it all. */
export function coverage({ moves, covered_from: from }, isSearching) {
  const exact = moves.filter((move) => move.mark).length;
  if (exact === moves.length) return "";
  const share = `${exact} of ${plies(moves.length)}`;
  const tables = from
    ? `The tables cover this game from ${numberedMove(moves[from - 1])}: ${share}.`
    : "No table covers this game.";
  if (isSearching) return `${tables} The engine is estimating the other moves…`;
  if (!moves.some((move) => move.engine)) return `${tables} The other moves are not judged.`;
  return `${tables} Hollow marks with ≈ are the engine's estimates.`;
}
