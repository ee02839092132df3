// The card that says how the game stands.

import { drawPiece, symbolOf } from "./board/pieces.js";
import { byId, fill, html, muted } from "./dom.js";
import { RESULTS, nameIn, startOf } from "./game.js";
import { buildPanel, errorOrBuildPanel } from "./missing-tables.js";
import { formatMessage } from "./notices.js";
import { shown } from "./store.js";
import { YOU, conjugate, opponentOf, shortValue, sideName } from "./words.js";

export const playerName = (side) => nameIn(shown.state.game, side) || sideName(side);

/** `sign` is the picture beside the words: a side for its lion, or a value for its badge. */
export function showStatus(sign, headline, detail, ...more) {
  const lion = shown.board.kinds.find(({ name }) => name === "lion");
  const badge = { class: `badge ${sign.outcome}`, "aria-hidden": "true" };
  const figure = sign.outcome
    ? html("span", badge, sign.text ?? shortValue(sign))
    : drawPiece(shown.board, symbolOf(lion, sign));
  const words = html("div", {}, html("strong", {}, headline), muted(detail));
  fill(byId("status"), html("div", { class: "summary" }, figure, words), more);
}

/** The ending that the board shows: the game's own, or a variation's. */
export const endingHere = () => shown.now.ending ?? (shown.isAtEnd ? shown.ending : null);

/** Return who won, and why. */
function describeEnding({ winner, reason }) {
  if (!winner) return ["Drawn", reason];
  const loser = playerName(opponentOf(winner));
  const has = loser === YOU ? "you have" : `${loser} has`;
  return [conjugate(playerName(winner), "win"), reason.replace("the other has", () => has)];
}

export function showEnding() {
  const [headline, reason] = describeEnding(endingHere());
  const scope = shown.isMain ? "Game over" : "The side line ends";
  showStatus(endingHere().winner ?? { outcome: "draw" }, headline, `${scope}: ${reason}.`);
}

/** The game's result, wherever the board stands, and the notes on how its record was read. */
export function describeResult() {
  const { state, ending } = shown;
  const notes = state.game.notes?.map((message) => muted(formatMessage({ message })));
  if (!ending) return notes;
  const [[headline, reason], result] = [describeEnding(ending), RESULTS[ending.winner]];
  const cause = reason === `the record says ${result}` ? "" : `: ${reason}`;
  return [html("p", {}, html("b", {}, result), ` ${headline}${cause}.`), notes];
}

/** The threat that the player to move must answer, or "". */
export function describeThreat() {
  const { intruder, threatened } = shown.now;
  if (intruder) return `The other lion has reached the far rank, on ${intruder}. Capture it!`;
  return threatened
    ? `The ${shown.board.terrain[threatened] ?? "lion"} on ${threatened} is in danger.`
    : "";
}

/** Jungle's halfmove clock. */
export function clockNote() {
  const { board, now } = shown;
  if (!board.quiet_limit) return null;
  const figure = html("b", {}, `${now.quiet_plies} of ${board.quiet_limit}`);
  return html("p", { id: "count", class: "muted" }, "30-move count: ", figure, " plies.");
}

/**
 * Show the position's value in the server's words, or why there is none. After a resignation or an
 * agreed draw the position still has a value, so that is shown beside the ending.
 */
export function showValue() {
  const { state, now, probe } = shown;
  const ending = endingHere();
  if (now.ending || (ending && !probe)) return showEnding();
  const over = ending && `The game is over. ${describeEnding(ending).join(": ")}.`;
  const offer = now.draw_offer && `A draw is on offer: ${now.draw_offer}.`;
  const remarks = [over || offer, now.intruder && describeThreat()];
  if (!probe) return showNoValue(remarks);
  const [headline, ...byRule] = probe.headline;
  const premise = `With perfect play by both${over ? ", if play went on" : ""}.`;
  const unreachable =
    probe.reachable === false && "Not reachable from the start, as Tanaka counts.";
  const detail = sentences(!byRule.length && premise, unreachable, ...remarks);
  const rule = byRule.length > 0 && html("p", { id: "by-rule" }, sentences(...byRule));
  const key = `${Object.values(now.pieces).sort()} ${state.game.rules}`;
  const missing = "A table is missing, so the 30-move rule may draw values marked as unknown.";
  const panel = probe.moves.some((move) => move.is_unknown) && buildPanel(key, missing, here());
  showStatus(probe.moves[0], headline, detail, rule, clockNote(), panel);
}

const sentences = (...texts) => texts.filter(Boolean).join(" ");

const here = () => startOf(shown.state.game, shown.now.position);

function showNoValue(remarks) {
  const { board, now, probeError: error } = shown;
  const isBeyond = error?.kind === "missing_table" && !error.command;
  const why = !error
    ? `${board.title} is too big for tables.`
    : isBeyond && `No table reaches ${Object.keys(now.pieces).length} pieces.`;
  const headline = `${playerName(now.to_move)} to move`;
  const remedy = !why && errorOrBuildPanel(error, here());
  showStatus(now.to_move, headline, sentences(why, ...remarks), remedy, clockNote());
}
