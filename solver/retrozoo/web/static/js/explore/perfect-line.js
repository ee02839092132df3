// The perfect line from the position on the board.

import { Latest, ask, pause } from "../api.js";
import { byId, enable, fill, html, moveFocusByArrows, onClick, small } from "../dom.js";
import { tryMoves } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { explainIn } from "../notices.js";
import { isSettled, shown } from "../store.js";
import { numberInLine } from "../words.js";

const DELAY_MS = 100; // whoever holds an arrow key down needs no line for each position

const [list, loading] = [byId("line"), new Latest()];
let line = null; // its moves, or null while the buttons are still those of the position before

moveFocusByArrows(list);
onClick("follow-line", () => follow(1));

const follow = (plies) => line && isSettled() && tryMoves(line, plies);

export function showPerfectLine() {
  setLine(null);
  loading.run(load, explainIn("line"));
}

export const stopPerfectLine = () => loading.cancel();

function setLine(moves) {
  line = moves;
  list.classList.toggle("stale", !line);
  enable("follow-line", line);
}

async function load(signal) {
  await pause(DELAY_MS, signal);
  const { state, now } = shown;
  const from = startOf(state.game, now.position);
  const found = await ask("probe", { ...from, line: true }, { signal });
  const moves = found.clock?.line ?? found.line;
  setLine((await ask("game", { ...from, moves }, { signal })).moves);
  const button = ({ san }, at) => {
    const number = small(numberInLine(now.start, state.ply + at, at === 0));
    return html("button", { tabindex: at ? -1 : 0, onclick: () => follow(at + 1) }, number, san);
  };
  const hadFocus = list.contains(document.activeElement);
  fill(list, line.map(button)).scrollTop = 0;
  if (hadFocus) list.querySelector("button")?.focus({ preventScroll: true });
}
