// What a review found: the move that decided the game, the mistakes, and each player's tally.

import { byId, centreIn, enable, fill, html, onClick, quiet, small } from "../dom.js";
import { goToMainPly } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { buildPanel } from "../missing-tables.js";
import { playerName } from "../status.js";
import { shown } from "../store.js";
import { SIDES } from "../words.js";
import { chart } from "./chart.js";
import { isMistake, judgementOf, markOf } from "./judgements.js";
import { coverage, decidingMove, headline, numberedMove } from "./summary.js";

const TALLIES = { best: "Best", inaccuracies: "Inaccurate", blunders: "Blunders" };

let mistakes = [];

const earlier = () => mistakes.findLast(({ ply }) => ply - 1 < shown.state.ply);
const later = () => mistakes.find(({ ply }) => ply - 1 > shown.state.ply);

onClick("earlier-mistake", () => goToMainPly(earlier().ply - 1));
onClick("later-mistake", () => goToMainPly(later().ply - 1));

/** With no review, the findings are cleared. */
export function showFindings(review, isSearching) {
  mistakes = review?.moves.filter(isMistake) ?? [];
  enable("earlier-mistake", earlier());
  enable("later-mistake", later());
  const isJudged = review?.moves.some(judgementOf);
  const decider = review && decidingMove(review);
  const sentence = isJudged && headline(review);
  const link =
    decider &&
    html("button", { class: "link", onclick: () => goToMainPly(decider.ply - 1) }, sentence);
  fill(byId("headline"), link || sentence);
  const rows = mistakes.map((move) => mistakeRow(move, decider));
  const list = fill(byId("mistakes"), rows);
  centreIn(list, list.querySelector("[aria-current]") ?? list.querySelector(".decider"));
  const notes = review?.notes.filter((note) => !shown.state.game.notes?.includes(note));
  fill(byId("coverage"), review && coverage(review, isSearching));
  fill(
    byId("figures"),
    isJudged && [chart(review.moves), tally(review)],
    notes?.map((note) => quiet(note)),
    review && moreTables(review),
  );
}

/**
 * A panel for the table that would cover one more move. That is the last move not covered, and it
 * was played in the position after the move before it.
 */
function moreTables({ to_cover_more: command, covered_from: from, moves, start }) {
  if (!command) return null;
  const uncovered = from ? moves.slice(0, from - 1) : moves;
  const position = uncovered.at(-2)?.position ?? start;
  const message = from ? "Another table would cover more of it." : "A table would cover its end.";
  return buildPanel(command, message, startOf(shown.state.game, position));
}

function tally({ players, searched }) {
  const row = (name, counts, style) =>
    counts?.moves > 0 &&
    html(
      "tr",
      { class: style },
      html("th", { scope: "row" }, name),
      Object.keys(TALLIES).map((field) => html("td", {}, counts[field])),
    );
  const rows = SIDES.map((side) => [
    row(playerName(side), players[side]),
    row(`≈ ${playerName(side)}`, searched?.[side], "estimate"),
  ]);
  const heads = ["", ...Object.values(TALLIES)].map((title) => html("th", { scope: "col" }, title));
  return html("table", {}, html("thead", {}, html("tr", {}, heads)), html("tbody", {}, rows));
}

function mistakeRow(move, decider) {
  const { mark, before, after } = judgementOf(move);
  const attributes = {
    class: `move ${mark}${move === decider ? " decider" : ""}`,
    "aria-current": shown.isMain && move.ply - 1 === shown.state.ply && "true",
    onclick: () => goToMainPly(move.ply - 1),
  };
  const parts = [markOf(move), html("b", {}, numberedMove(move)), small(`${before} → ${after}`)];
  return html("li", {}, html("button", attributes, parts));
}
