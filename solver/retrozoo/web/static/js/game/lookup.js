// What the server says of a state.

import { ask, isRefused, send } from "../api.js";
import { isSamePath, mainPath, nearestLine, newGame, startOf, writeGame } from "./lines.js";
import { statedEnding } from "./players.js";
import { underThirtyMoveRule } from "./values.js";

const PROBING_MODES = ["explore", "review"];

const boards = new Map();
let mainLine = { question: null }; // the latest that was asked about, and its `ending`

/**
 * All that `shown` holds, and the `losses` of a game that had illegal moves.
 *
 * The server keeps no game, so each question carries the moves. The board may stand anywhere in any
 * line, and the result belongs to the end of the main line: that takes a second question, whose
 * answer is kept until the main line changes.
 */
export async function lookUp(given, signal) {
  const { losses, ...state } = given.unchecked ? await checked(given, signal) : given;
  const main = { ...startOf(state.game), moves: mainPath(state.game), draw: state.game.draw };
  const isMain = isSamePath(main.moves, state.moves);
  const line = isMain ? main : { ...startOf(state.game), moves: state.moves };
  const now = await ask("game", { ...line, ply: state.ply }, { signal });
  const board = await boardOf(now, state.game, signal);
  const isAtEnd = isMain && state.ply === state.moves.length;
  if (mainLine.question !== JSON.stringify(main)) {
    const { ending } = isAtEnd ? now : await ask("game", main, { signal });
    mainLine = { question: JSON.stringify(main), ending };
  }
  const ending = mainLine.ending ?? statedEnding(state.game);
  if (now.start === board.start) state.game = { ...state.game, position: board.position };
  const isProbed = board.has_tables && PROBING_MODES.includes(state.mode);
  const here = startOf(state.game, now.position);
  const { probe, refusal } = isProbed ? await probed(here, signal) : {};
  return { state, board, now, probe, refusal, ending, isMain, isAtEnd, losses };
}

/**
 * A state whose game the server has read: one from a link, a paste, or under new rules. The board
 * keeps as much of its line as is still there. A `ply` of null is taken from the position's text.
 */
async function checked({ unchecked, ...state }, signal) {
  const answer = await send("sheet", writeGame(state.game), { moves: unchecked.moves }, signal);
  const game = newGame(answer.game);
  const { path, share } = nearestLine(game, state.moves);
  const losses = [...(unchecked.losses ?? []), ...answer.losses];
  if (share < state.moves.length && !losses.length)
    losses.push(`The game has no line that goes on with ${state.moves[share]}.`);
  const last = share < state.moves.length ? share : path.length;
  return { ...state, game, moves: path, ply: Math.min(state.ply ?? answer.ply, last), losses };
}

/** Whether two answers of /api/game are of the same game and variant. */
export const isSameKind = (one, other) => one.game === other.game && one.variant === other.variant;

async function boardOf(now, game, signal) {
  const key = [now.game, now.variant, game.variant, now.rules].join();
  if (!boards.has(key)) boards.set(key, await ask("board", startOf(game), { signal }));
  return boards.get(key);
}

async function probed(question, signal) {
  try {
    return { probe: underThirtyMoveRule(await ask("probe", question, { signal })) };
  } catch (refusal) {
    if (!isRefused(refusal)) throw refusal;
    return { refusal };
  }
}
