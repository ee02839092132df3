// Asking the server about a mode's state.

import { isRejection, postJson, request } from "./api.js";
import {
  isSamePath,
  mainPath,
  nearestLine,
  newGame,
  startOf,
  statedEnding,
  writeGame,
} from "./game.js";

const PROBING_MODES = ["explore", "review"];

const boards = new Map();
let mainLine = { key: null }; // the main line that was asked about last, and its `ending`

/**
 * Return the checked `state`, and:
 *
 *   board, now         the responses of /api/board and /api/game
 *   probe, probeError  the position's `summary` from /api/probe, or why there is none
 *   ending             how the game ended, wherever the board stands
 *   isMain, isAtEnd    whether the board is on the main line, and at its end
 *   losses             a sentence for each part of the game that was illegal
 */
export async function lookUp(mode, given, signal) {
  const { losses, ...state } = given.unchecked ? await checked(given, signal) : given;
  const main = { ...startOf(state.game), moves: mainPath(state.game), draw: state.game.draw };
  const isMain = isSamePath(main.moves, state.moves);
  const line = isMain ? main : { ...startOf(state.game), moves: state.moves };
  const now = await request("game", { ...line, ply: state.ply }, { signal });
  const board = await boardOf(now, state.game, signal);
  const isAtEnd = isMain && state.ply === state.moves.length;
  if (mainLine.key !== JSON.stringify(main)) {
    const { ending } = isAtEnd ? now : await request("game", main, { signal });
    mainLine = { key: JSON.stringify(main), ending };
  }
  const ending = mainLine.ending ?? statedEnding(state.game);
  if (now.start === board.start) state.game = { ...state.game, position: board.position };
  let [probe, probeError] = [null, null];
  try {
    if (board.has_tables && PROBING_MODES.includes(mode))
      probe = await probePosition(startOf(state.game, now.position), signal);
  } catch (error) {
    if (!isRejection(error)) throw error;
    probeError = error;
  }
  return { state, board, now, probe, probeError, ending, isMain, isAtEnd, losses };
}

export async function probePosition(start, signal) {
  const { summary, reachable } = await request("probe", { ...start, summary: true }, { signal });
  return { ...summary, reachable };
}

/**
 * Have the server read a game that came from a link or a paste, or has new rules. The board keeps
 * as much of its line as is legal. A `ply` of null is taken from the position's text.
 */
async function checked({ unchecked, ...state }, signal) {
  const answer = await postJson("sheet", writeGame(state.game), { moves: unchecked.moves }, signal);
  const game = newGame(answer.game);
  const { path, shared } = nearestLine(game, state.moves);
  const losses = [...(unchecked.losses ?? []), ...answer.losses];
  if (shared < state.moves.length && !losses.length)
    losses.push(`The game has no line that goes on with ${state.moves[shared]}.`);
  const last = shared < state.moves.length ? shared : path.length;
  return { ...state, game, moves: path, ply: Math.min(state.ply ?? answer.ply, last), losses };
}

/** Whether two responses of /api/game are of the same game and variant. */
export const isSameVariant = (one, other) =>
  one.game === other.game && one.variant === other.variant;

async function boardOf(now, game, signal) {
  const key = [now.game, now.variant, game.variant, now.rules].join();
  if (!boards.has(key)) boards.set(key, await request("board", startOf(game), { signal }));
  return boards.get(key);
}
