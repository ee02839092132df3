// A position as a scene for the board.

import { showScene, slide } from "./board/board.js";
import { takeDragged } from "./board/gestures.js";
import { endsOf } from "./board/places.js";
import { choosePromotion } from "./board/promotion.js";
import { tryMoves } from "./game/actions.js";
import { endingHere, playerName } from "./status.js";
import { isSettled, shown } from "./store.js";
import { SIDES, opponentOf } from "./words.js";

let before = {}; // the start and the ply that the board showed last

/**
 * Show an answer of /api/game, after the moves `played`. `onMove` gets whichever of the `moves` is
 * made on the board; they may carry values. The rest is as for a scene.
 */
export function showPosition({ now, played, moves, onMove, ...rest }) {
  const options = moves.map((move) => ({ ...move, ...endsOf(move.move, now.to_move) }));
  const lastMover = opponentOf(now.to_move);
  const last = played.length > 0 && endsOf(played.at(-1), lastMover);
  showScene({
    board: shown.board,
    pieces: now.pieces,
    hands: now.hands,
    toMove: now.to_move,
    isOver: Boolean(now.ending),
    last: last ? [last.from, last.to] : [],
    warnings: [now.threatened, now.intruder],
    options(place) {
      const found = options.filter(({ from }) => from === place);
      return found.length ? found : null;
    },
    put(from, to) {
      const ways = options.filter((option) => option.from === from && option.to === to);
      const make = (option) => isSettled() && onMove(option);
      if (ways.length > 1) choosePromotion(shown.board, now.pieces[from], ways, make);
      else make(ways[0]);
    },
    ...rest,
  });
  const isNextPly = before.start === now.start && before.ply === played.length - 1;
  if (!takeDragged() && isNextPly) slide(last, lastMover);
  before = { start: now.start, ply: played.length };
}

/** Show the game's present position. Its moves carry values wherever the store has a probe. */
export function showGame({
  arrows = [],
  movable = true,
  onMove = (move) => tryMoves([move]),
} = {}) {
  const { state, now, probe } = shown;
  showPosition({
    now,
    played: state.moves.slice(0, state.ply),
    moves: now.ending || !movable ? [] : (probe?.moves ?? now.legal_moves),
    onMove,
    view: state.view,
    names: SIDES.map(playerName),
    arrows,
    isOver: Boolean(endingHere()),
  });
}

export const bestArrows = (probe) =>
  probe?.moves.slice(0, 1).map(({ move, outcome }) => ({ move, style: outcome })) ?? [];
