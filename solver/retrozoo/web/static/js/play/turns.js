// What playing does to the game: a move, a change of players, taking back, and giving up.
//
// Nothing changes until somebody acts, so a game may pass through Play untouched.

import { atEndOf, entriesSoFar } from "../game/actions.js";
import {
  bare,
  endingWith,
  newGame,
  promoted,
  reopened,
  startOf,
  withComment,
} from "../game/lines.js";
import { endedBy, hasNames, nameIn, personIn, seated } from "../game/players.js";
import { go, shown } from "../store.js";
import { SIDES, count, turnAt } from "../words.js";

export const isEngine = (side) => shown.state.opponent !== "friend" && side !== shown.state.side;

/** Whether the game is other people's, so that playing on from it begins a new one. */
export function isOthers({ game, file, opponent } = shown.state) {
  return Boolean(file) || (hasNames(game) && !personIn(game) && opponent !== "friend");
}

/** Whether the board shows the end of a game that is being played here. */
export const isLive = () => shown.isAtEnd && !shown.ending && !isOthers();

/** The game with the players of some settings. If it had others, a comment says so. */
function handedOver(game, settings) {
  const names = (each) => SIDES.map((side) => nameIn(each, side)).join(" – ");
  const next = seated(game, settings);
  const isChange = game.moves.length && hasNames(game) && names(next) !== names(game);
  return isChange ? withComment(next, `Until here: ${names(game)}`) : next;
}

/** Make a move, which becomes the game's last. A reply shares the person's place in the history. */
export function playOn(move, { replace = false, refused } = {}) {
  const { state } = shown;
  if (isOthers()) {
    const game = newGame({ ...startOf(state.game), moves: [...entriesSoFar(), move].map(bare) });
    const undo = "This is a new game, from that position of the record.";
    return go({ ...atEndOf(seated(game, state)), file: null }, { undo, refused });
  }
  const game = handedOver(endingWith(promoted(state.game, state.moves), state.ply, move), state);
  const undo = !shown.isAtEnd && "The game goes on from here. Its former moves are a side line.";
  return go(atEndOf(game), { replace: replace && !undo, undo, refused });
}

/** New settings. A game that has ended keeps its players, and they are for the next one. */
export function changePlayers(changes) {
  const state = { ...shown.state, ...changes };
  const isUnderWay = !shown.ending && personIn(state.game) && !state.file;
  go({ ...changes, ...(isUnderWay && { game: handedOver(state.game, state) }) });
}

/** How many moves stay if the person's latest on the board is taken back; negative if none is. */
export function plyAfterTakingBack() {
  const { state, now } = shown;
  if (isOthers() || !shown.isMain) return -1;
  if (shown.isAtEnd && state.game.result) return state.ply;
  const last = state.ply - 1;
  return last >= 0 && isEngine(turnAt(now.start, last).mover) ? last - 1 : last;
}

export function takeBack() {
  const { game } = shown.state;
  const [ply, lost] = [plyAfterTakingBack(), game.moves.length - plyAfterTakingBack()];
  const isMore =
    !shown.isAtEnd || game.moves.slice(ply).some((entry) => entry.variations || entry.comments);
  const shorter = reopened({ ...game, moves: game.moves.slice(0, ply) });
  const undo = isMore && `That took back ${count(lost, "move")}, with any comments and side lines.`;
  go(atEndOf(hasNames(game) ? handedOver(shorter, shown.state) : shorter), { undo });
}

export function finish(winner, termination) {
  const { state } = shown;
  go({ game: endedBy(seated(state.game, state), winner, termination) });
}
