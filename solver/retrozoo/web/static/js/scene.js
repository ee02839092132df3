// The game as a scene for the board.

import { showScene, slide } from "./board/board.js";
import { takeDragged } from "./board/gestures.js";
import { endsOf } from "./board/places.js";
import { isSettled, play, shown } from "./store.js";
import { SIDES, opponentOf, playerName } from "./words.js";

let before = null; // the position and ply that the board showed last

/** Show the present position. Its moves carry their values wherever the store has a probe. */
export function showGame({ arrows = [], movable = true, beforeMove } = {}) {
  const { state, game, now, probe } = shown;
  const legal = now.ending || !movable ? [] : (probe?.moves ?? now.legal_moves);
  const moves = legal.map((move) => ({ ...move, ...endsOf(move.move, now.to_move) }));
  const lastMover = opponentOf(now.to_move);
  const last = state.ply > 0 && endsOf(state.moves[state.ply - 1], lastMover);
  showScene({
    game,
    view: state.view,
    pieces: now.pieces,
    hands: now.hands,
    toMove: now.ending ? null : now.to_move,
    names: SIDES.map((side) => playerName(state, side)),
    last: last ? [last.from, last.to] : [],
    threatened: now.threatened,
    arrows,
    options(place) {
      const found = moves.filter(({ from }) => from === place);
      return found.length ? found : null;
    },
    put(from, to) {
      if (!isSettled()) return;
      const { move } = moves.find((option) => option.from === from && option.to === to);
      beforeMove?.(move);
      play([move]);
    },
  });
  const stepped = before?.start === now.start && before.ply === state.ply - 1;
  if (!takeDragged() && stepped) slide(last, lastMover);
  before = { start: now.start, ply: state.ply };
}

export const bestArrows = (probe) =>
  probe?.moves.slice(0, 1).map(({ move, outcome }) => ({ move, style: outcome })) ?? [];
