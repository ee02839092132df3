// The list of moves played.

import { byId, fill, html, roveWithin } from "./dom.js";
import { goToPly, shown } from "./store.js";
import { moveNumber, moverAt } from "./words.js";

roveWithin(byId("score"));

/** The player who made the game's first move. */
export const opener = () => moverAt(shown.state.ply, shown.now.to_move);

/** `annotate(ply)` may give an element to put after a move. */
export function showScore(annotate = () => null) {
  const { state, now } = shown;
  const rows = [];
  now.moves.forEach(({ san }, ply) => {
    const number = moveNumber(ply, opener());
    const row = (rows[number - 1] ??= html("li", {}, html("small", {}, `${number}.`)));
    if (ply === 0 && opener() === "second") row.append(html("span", {}, "…"));
    const attributes = {
      "aria-current": ply + 1 === state.ply && "true",
      tabindex: ply + 1 === Math.max(state.ply, 1) ? 0 : -1,
      onclick: () => goToPly(ply + 1),
    };
    row.append(html("button", attributes, san, annotate(ply)));
  });
  const list = fill(byId("score"), rows);
  const current = list.querySelector("[aria-current]");
  list.scrollTop = current ? current.offsetTop - list.clientHeight / 2 : 0;
}
