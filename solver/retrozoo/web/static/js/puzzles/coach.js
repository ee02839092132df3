// What a puzzle says to the child.

import { kindOf } from "../board/pieces.js";
import { endsOf, pieceAt } from "../board/places.js";

export function goalInWords(board, { to_move, rules }) {
  const colour = to_move === "first" ? "white" : "blue";
  const byTry = rules.includes("no-try") ? "" : ", or walk yours safely to the top row";
  const aim = board.has_hands
    ? `Catch the other lion${byTry}.`
    : "Get into the den at the top, or catch all the others.";
  return `You are ${colour}. ${aim}`;
}

export function whyNot({ outcome }) {
  if (outcome === "win") return "That wins too, but there is a quicker way.";
  return outcome === "draw" ? "Then nobody can win." : "Then the other side can win.";
}

/** The first hint points at the piece, and the second shows its move. */
export function hintFor(board, now, { move }, hints) {
  const { from: place } = endsOf(move, now.to_move);
  const { name } = kindOf(board, pieceAt(now.pieces, place));
  const isHeld = !(place in now.pieces);
  if (hints === 1)
    return { place, words: `Use the glowing ${name}${isHeld ? " under the board" : ""}.` };
  const words = isHeld ? `Put the ${name} in the ring.` : `Move the ${name} along the arrow.`;
  return { place, words, arrows: [{ move }] };
}
