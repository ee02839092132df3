// What a review found: the move that decided the game, the mistakes, and each player's tally.

import { byId, centreIn, enable, fill, html, onClick, quiet } from "../dom.js";
import { goToMainPly } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { playerName } from "../status.js";
import { shown } from "../store.js";
import { offerTables } from "../tables.js";
import { SIDES } from "../words.js";
import { chart } from "./chart.js";
import { isMistake, judgementOf, markOf } from "./judgements.js";
import { coverage, headline, titleOf, turningPoint } from "./summary.js";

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
  const turn = review && turningPoint(review);
  const sentence = isJudged && headline(review);
  const link =
    turn && html("button", { class: "link", onclick: () => goToMainPly(turn.ply - 1) }, sentence);
  fill(byId("headline"), link || sentence);
  const list = fill(
    byId("mistakes"),
    mistakes.map((move) => mistakeRow(move, turn)),
  );
  centreIn(list, list.querySelector("[aria-current]") ?? list.querySelector(".turn"));
  const notes = review?.notes.filter((note) => !shown.state.game.notes?.includes(note));
  fill(byId("coverage"), review && coverage(review, isSearching));
  fill(
    byId("figures"),
    isJudged && [chart(review.moves), tally(review)],
    notes?.map((note) => quiet(note)),
    review && moreTables(review),
  );
}

/** The table that is missed last is that of the position before the first move covered. */
function moreTables({ to_cover_more: command, covered_from: from, moves, start }) {
  if (!command) return null;
  const position = moves[(from ?? moves.length + 1) - 3]?.position ?? start;
  const message = from ? "Another table would cover more of it." : "A table would cover its end.";
  return offerTables(command, message, startOf(shown.state.game, position));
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

function mistakeRow(move, turn) {
  const { mark, before, after } = judgementOf(move);
  const attributes = {
    class: `move ${mark}${move === turn ? " turn" : ""}`,
    "aria-current": shown.isMain && move.ply - 1 === shown.state.ply && "true",
    onclick: () => goToMainPly(move.ply - 1),
  };
  const parts = [
    markOf(move),
    html("b", {}, titleOf(move)),
    html("small", {}, `${before} → ${after}`),
  ];
  return html("li", {}, html("button", attributes, parts));
}
