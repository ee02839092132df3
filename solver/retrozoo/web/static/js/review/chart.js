// Who is winning: a bar for each judged move, up for the first player and down for the second.

import { html, svg } from "../dom.js";
import { goToMainPly } from "../game/actions.js";
import { shown } from "../store.js";
import { opponentOf } from "../words.js";
import { judgementOf } from "./judgements.js";
import { numberedMove } from "./summary.js";

const FEWEST_COLUMNS = 10;
const LEVEL = 0.04; // a lead below this is drawn as none

export function chart(moves) {
  const judged = moves.filter(judgementOf);
  const width = Math.max(judged.length, FEWEST_COLUMNS);
  const frame = {
    class: "chart",
    viewBox: `0 -1 ${width} 2`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Who is winning after each move",
  };
  const from = judged[0].ply > 1 ? ` from ${numberedMove(judged[0])}` : "";
  const pale = judged.some((move) => !move.mark) ? " Pale bars are estimates." : "";
  const bars = svg("svg", frame, svg("line", { x2: width }), judged.map(column));
  const caption = `Who is winning${from}: first player up, second down.${pale}`;
  return html("figure", {}, bars, html("figcaption", { class: "quiet" }, caption));
}

function column(move, x) {
  const { lead, after, isExact } = judgementOf(move);
  const length = 0.95 * Math.abs(lead);
  const leader = length < LEVEL ? "level" : lead > 0 ? move.player : opponentOf(move.player);
  const spans = { first: [-length, length], second: [0, length], level: [-LEVEL, 2 * LEVEL] };
  const [y, height] = spans[leader];
  const style = `bar ${leader}${isExact ? "" : " estimate"}`;
  const isShown = shown.isMain && move.ply === shown.state.ply;
  return svg(
    "g",
    { onclick: () => goToMainPly(move.ply) },
    svg("rect", { class: isShown ? "now" : "other", x, y: -1, width: 1, height: 2 }),
    svg("rect", { class: style, x: x + 0.08, y, width: 0.84, height }),
    svg("title", {}, `${numberedMove(move)}: ${after}`),
  );
}
