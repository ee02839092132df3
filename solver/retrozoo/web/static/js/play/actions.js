// What playing does to the game: a move, a change of players, taking back, and giving up.
//
// Nothing changes until somebody acts, so a game may pass through Play untouched.

import { atEndOf, entriesSoFar } from "../game/actions.js";
import {
  asMainLine,
  bare,
  newGame,
  startOf,
  withComment,
  withLastMove,
  withoutResult,
} from "../game/lines.js";
import { endedBy, hasNames, nameIn, personIn, withPlayers } from "../game/players.js";
import { go, shown } from "../store.js";
import { SIDES, count, turnAt } from "../words.js";

export const isEngine = (side) => shown.state.opponent !== "friend" && side !== shown.state.side;

/** Whether the game is other people's, so that playing on from it begins a new one. */
function isOthersGame() {
  const { game, file, opponent } = shown.state;
  return Boolean(file) || (hasNames(game) && !personIn(game) && opponent !== "friend");
}

/** Whether the board shows the end of a game that is being played here. */
export const isLive = () => shown.isAtEnd && !shown.ending && !isOthersGame();

/** The game with the players of some settings. If it had others, a comment says so. */
function withNewPlayers(game, settings) {
  const names = (each) => SIDES.map((side) => nameIn(each, side)).join(" – ");
  const next = withPlayers(game, settings);
  const isChange = game.moves.length && hasNames(game) && names(next) !== names(game);
  return isChange ? withComment(next, `Until here: ${names(game)}`) : next;
}

/**
 * Make a move, which becomes the game's last. The engine's reply has `replace`, so that the
 * browser's Back takes back the person's move with it.
 */
export function playOn(move, { replace = false, refused } = {}) {
  const { state } = shown;
  if (isOthersGame()) {
    const moves = [...entriesSoFar(state), move].map(bare);
    const game = newGame({ ...startOf(state.game), moves });
    const undo = "This is a new game, from that position of the record.";
    return go({ ...atEndOf(withPlayers(game, state)), file: null }, { undo, refused });
  }
  const game = withLastMove(asMainLine(state.game, state.moves), state.ply, move);
  const undo = !shown.isAtEnd && "The game goes on from here. Its former moves are a side line.";
  return go(atEndOf(withNewPlayers(game, state)), { replace: replace && !undo, undo, refused });
}

/** New settings. A game that has ended keeps its players, and they are for the next one. */
export function changePlayers(changes) {
  const state = { ...shown.state, ...changes };
  const isUnderWay = !shown.ending && personIn(state.game) && !state.file;
  go({ ...changes, ...(isUnderWay && { game: withNewPlayers(state.game, state) }) });
}

/**
 * How many moves stay if the person's latest on the board is taken back; negative if none can be.
 * After a resignation or an agreed draw all of them stay, and only that is taken back.
 */
export function plyAfterTakingBack() {
  const { state, now } = shown;
  if (isOthersGame() || !shown.isMain) return -1;
  if (shown.isAtEnd && state.game.result) return state.ply;
  const last = state.ply - 1;
  return last >= 0 && isEngine(turnAt(now.start, last).mover) ? last - 1 : last;
}

export function takeBack() {
  const { game } = shown.state;
  const ply = plyAfterTakingBack();
  const lost = game.moves.slice(ply);
  const losesMore = !shown.isAtEnd || lost.some((entry) => entry.variations || entry.comments);
  const shorter = withoutResult({ ...game, moves: game.moves.slice(0, ply) });
  const undo =
    losesMore && `That took back ${count(lost.length, "move")}, with any comments and side lines.`;
  go(atEndOf(hasNames(game) ? withNewPlayers(shorter, shown.state) : shorter), { undo });
}

export function endGame(winner, termination) {
  const { state } = shown;
  go({ game: endedBy(withPlayers(state.game, state), winner, termination) });
}
