// Asking whether a piece promotes, where the rules leave that to the player.

import { byId, fill, html } from "../dom.js";
import { drawPiece } from "./pieces.js";

/** `ways` are the move with and without its promotion. Esc or Cancel makes neither. */
export function choosePromotion(board, symbol, ways, choose) {
  const button = (promotes, label) => {
    const way = ways.find(({ move }) => move.endsWith("+") === promotes);
    const piece = drawPiece(board, promotes ? `+${symbol}` : symbol);
    return html("button", { onclick: () => choose(way) }, piece, label);
  };
  fill(byId("promotions"), button(true, "Promote"), button(false, "Do not promote"));
  byId("promotion").showModal();
}
