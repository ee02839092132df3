// What a review found: who was winning when, each player's tally, and the mistakes.

import { byId, fill, html, svg } from "../dom.js";
import { explain } from "../notices.js";
import { opener } from "../score.js";
import { goToPly, shown } from "../store.js";
import { SIDES, longValue, moveNumber, opponentOf, playerName } from "../words.js";

const SIGNS = { blunder: "??", inaccuracy: "?!" };
const TALLIES = { best: "Best", inaccuracies: "Inaccurate", blunders: "Blunders" };

export const isMistake = (move) => move?.mark in SIGNS;

export const markOf = (move) =>
  isMistake(move) &&
  html("span", { class: `badge ${move.mark}`, title: move.mark }, SIGNS[move.mark]);

const valueAfter = (move) => longValue({ outcome: move.after, plies: move.plies }).toLowerCase();

const valueBefore = (move) =>
  longValue({ outcome: move.before, plies: move.best_plies }).toLowerCase();

export const describeMistake = (move) =>
  `${move.san} (dashed) was played here, a ${valueAfter(move)}. ${move.best_san[0]} keeps a ${valueBefore(move)}.`;

export function showFindings(review, { save, back, remark }) {
  const mistakes = review.moves.filter(isMistake);
  const scrolled = byId("mistakes")?.scrollTop;
  fill(
    byId("findings"),
    html("h2", {}, "Review", html("button", { class: "small", onclick: save }, "Save as PGN")),
    back,
    coverage(review),
    review.covered_from && [
      chart(review.moves),
      tally(review.players),
      html(
        "p",
        { id: "remark", "aria-live": "polite" },
        remark ||
          (mistakes.length
            ? "Choose a mistake to see it on the board."
            : "Every move was the best."),
      ),
      html("ol", { id: "mistakes", "aria-label": "Mistakes" }, mistakes.map(mistakeRow)),
    ],
  );
  if (scrolled) byId("mistakes")?.scrollTo(0, scrolled);
}

function coverage({ covered_from: from, to_cover_more: command }) {
  if (from === 1) return null;
  const message = from
    ? `The tables cover this game from move ${moveNumber(from - 1, opener())}.`
    : "No table covers any move of this game: there are too many pieces.";
  return explain(
    { message: command ? `${message} To begin earlier, run:` : message, command },
    "quiet",
  );
}

function tally(players) {
  const row = (side) =>
    html(
      "tr",
      {},
      html("th", { scope: "row" }, playerName(shown.state, side)),
      Object.keys(TALLIES).map((field) => html("td", {}, players[side][field])),
    );
  const heads = ["", ...Object.values(TALLIES)].map((title) => html("th", { scope: "col" }, title));
  return html(
    "table",
    {},
    html("thead", {}, html("tr", {}, heads)),
    html("tbody", {}, SIDES.map(row)),
  );
}

function mistakeRow(move) {
  const before = move.ply - 1;
  const number = `${moveNumber(before, opener())}${move.player === "first" ? "." : "…"}`;
  const attributes = {
    class: `move ${move.mark}`,
    "aria-current": before === shown.state.ply && "true",
    onclick: () => goToPly(before),
  };
  const change = html("small", {}, `${valueBefore(move)} → ${valueAfter(move)}`);
  return html(
    "li",
    {},
    html("button", attributes, markOf(move), html("b", {}, `${number} ${move.san}`), change),
  );
}

/** A bar for each move: up while the first player is winning, and longer as the end nears. */
function chart(moves) {
  const longest = Math.max(1, ...moves.map((move) => move.plies));
  const column = (move, x) => {
    const winner = { win: move.player, loss: opponentOf(move.player) }[move.after];
    const length = 0.95 - (0.7 * move.plies) / longest;
    const [y, height] = winner ? [winner === "first" ? -length : 0, length] : [-0.04, 0.08];
    return svg(
      "g",
      { onclick: () => goToPly(x + 1) },
      svg("rect", {
        class: x + 1 === shown.state.ply ? "now" : "other",
        x,
        y: -1,
        width: 1,
        height: 2,
      }),
      move.mark && svg("rect", { class: winner ?? "level", x: x + 0.08, y, width: 0.84, height }),
      svg("title", {}, move.mark ? `${move.san}: ${valueAfter(move)}` : move.san),
    );
  };
  const width = Math.max(moves.length, 10);
  const frame = {
    class: "chart",
    viewBox: `0 -1 ${width} 2`,
    preserveAspectRatio: "none",
    role: "img",
    "aria-label": "Who is winning after each move",
  };
  return html(
    "figure",
    {},
    svg("svg", frame, svg("line", { x2: width }), moves.map(column)),
    html("figcaption", { class: "quiet" }, "Who is winning: first player up, second down."),
  );
}
