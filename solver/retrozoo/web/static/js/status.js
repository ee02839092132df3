// The card that says how the game stands.

import { drawPiece, symbolOf } from "./board/pieces.js";
import { byId, fill, html, quiet } from "./dom.js";
import { startOf } from "./game/lines.js";
import { RESULTS, hasNames, nameIn, withPlayers } from "./game/players.js";
import { buildPanel, explainWithBuild } from "./missing-tables.js";
import { shown } from "./store.js";
import { YOU, does, opponentOf, plies, shortValue, sideName } from "./words.js";

/** A game's own names prevail. In Play, one that has none yet shows who is about to play it. */
export function playerName(side) {
  const { state, ending } = shown;
  const isOpen = state.mode === "play" && !ending && !hasNames(state.game);
  return nameIn(isOpen ? withPlayers(state.game, state) : state.game, side) || sideName(side);
}

/** `sign` is the picture beside the words: a side for its lion, or a value for its badge. */
export function showStatus(sign, headline, detail, ...more) {
  const lion = shown.board.kinds.find(({ name }) => name === "lion");
  const badge = { class: `badge ${sign.outcome}`, "aria-hidden": "true" };
  const figure = sign.outcome
    ? html("span", badge, sign.text ?? shortValue(sign))
    : drawPiece(shown.board, symbolOf(lion, sign));
  const words = html("div", {}, html("strong", {}, headline), quiet(detail));
  fill(byId("status"), html("div", { class: "verdict" }, figure, words), more);
}

/** The ending that the board shows: the game's own, or a side line's. */
export const endingHere = () => shown.now.ending ?? (shown.isAtEnd ? shown.ending : null);

function endingInWords({ winner, reason }) {
  if (!winner) return ["Drawn", reason];
  const loser = playerName(opponentOf(winner));
  const has = loser === YOU ? "you have" : `${loser} has`;
  return [does(playerName(winner), "win"), reason.replace("the other has", () => has)];
}

export function showEnding() {
  const [headline, reason] = endingInWords(endingHere());
  const scope = shown.isMain ? "Game over" : "The side line ends";
  showStatus(endingHere().winner ?? { outcome: "draw" }, headline, `${scope}: ${reason}.`);
}

/** The game's result, wherever the board stands, and the notes on how its record was read. */
export function describeResult() {
  const { state, ending } = shown;
  return [ending && resultInWords(ending), state.game.notes?.map((note) => quiet(note))];
}

function resultInWords(ending) {
  const [headline, reason] = endingInWords(ending);
  const cause = reason === `the record says ${RESULTS[ending.winner]}` ? "" : `: ${reason}`;
  return html("p", {}, html("b", {}, RESULTS[ending.winner]), ` ${headline}${cause}.`);
}

/** What the player to move must see to, or "". */
export function danger() {
  const { intruder, threatened } = shown.now;
  if (intruder) return `The other lion has reached the far rank, on ${intruder}. Capture it!`;
  return threatened
    ? `The ${shown.board.terrain[threatened] ?? "lion"} on ${threatened} is in danger.`
    : "";
}

/** Jungle's count, and what is to be said of it. */
export function countNote(...said) {
  const { board, now } = shown;
  if (!board.quiet_limit) return null;
  const figure = html("b", {}, `${now.quiet_plies} of ${board.quiet_limit}`);
  return html("p", { id: "count", class: "quiet" }, "30-move count: ", figure, " plies. ", said);
}

/**
 * The tables' verdict, or why there is none. After a resignation or an agreed draw the position
 * still has a value, so that is shown beside the ending.
 */
export function showVerdict() {
  const { now, probe } = shown;
  if (now.ending || (endingHere() && !probe)) return showEnding();
  const over = endingHere() && `${endingInWords(endingHere()).join(": ")}.`;
  const offer = !over && now.draw_offer && `A draw is on offer: ${now.draw_offer}.`;
  const remarks = [over && `The game is over. ${over}`, offer, now.intruder && danger()];
  if (!probe) return showUnvalued(remarks);
  const verb = { win: "win", loss: "lose" }[probe.outcome];
  const distance = probe.plies == null ? "" : ` in ${plies(probe.plies)}`;
  const draw = probe.withoutRule ? "A draw by the 30-move rule" : "A draw";
  const headline = verb ? does(playerName(now.to_move), verb) + distance : draw;
  const unreachable =
    probe.reachable === false && "Not reachable from the start, as Tanaka counts.";
  const premise = `With perfect play by both${over ? ", if play went on" : ""}.`;
  showStatus(probe, headline, sentences(premise, unreachable, ...remarks), explainCount(probe));
}

const sentences = (...texts) => texts.filter(Boolean).join(" ");

const position = () => startOf(shown.state.game, shown.now.position);

function showUnvalued(remarks) {
  const { board, now, refusal } = shown;
  const isBeyond = refusal?.kind === "missing_table" && !refusal.command;
  const why = !refusal
    ? `${board.title} is too big for tables.`
    : isBeyond && `No table reaches ${Object.keys(now.pieces).length} pieces.`;
  const headline = `${playerName(now.to_move)} to move`;
  const remedy = !why && explainWithBuild(refusal, position());
  showStatus(now.to_move, headline, sentences(why, ...remarks), remedy, countNote());
}

/** What the 30-move rule makes of a value, or the way to the table that would tell. */
function explainCount({ clock, outcome, withoutRule, moves }) {
  const { state, board, now } = shown;
  if (!board.quiet_limit) return null;
  if (!clock || moves.some((move) => !move.clock)) {
    const key = `${Object.values(now.pieces).sort()} ${state.game.rules}`;
    const what = clock ? "some of the moves" : "this";
    const message = `It is unknown whether the 30-move rule draws ${what}: a table is missing.`;
    return [countNote(), buildPanel(key, message, position())];
  }
  const next = clock.dtz != null && `The next capture or the end is ${plies(clock.dtz)} away`;
  if (withoutRule) {
    const plain = `Without the rule it is a ${withoutRule.outcome} in ${plies(withoutRule.plies)}.`;
    return countNote(sentences(next && `${next}, which is too late.`, plain));
  }
  const inTime = next ? `${next}, which is in time.` : "The game ends in time.";
  return countNote(outcome !== "draw" && inTime);
}
