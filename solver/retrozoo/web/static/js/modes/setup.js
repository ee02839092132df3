// Set up: a draft on which any piece may go anywhere. The server checks it when it is looked up.
//
// A draft is {pieces, hands, toMove, clock, moveNumber}. The state has its FEN as `draft`, and its
// game gives the board, the rules, and the position until the first edit.

import { showScene } from "../board/board.js";
import { NO_PIECES, pieceAt, rowsOf } from "../board/locations.js";
import { drawPiece, kindOf, ownerOf, pieceName, symbolOf } from "../board/pieces.js";
import { byId, fill, html, icon, onClick, segments } from "../dom.js";
import { startOf } from "../game.js";
import { showError, showErrorIn } from "../notices.js";
import { showPositionText } from "../position-form.js";
import { showStatus } from "../status.js";
import { openGame, recordChange, shown, stateOf, switchMode } from "../store.js";
import { SIDES, sideName } from "../words.js";

const FEN = /^([^[ ]+)(?:\[(\w*)\])? ([wb])(?: - - (\d+) (\d+))?/;

const clockInput = byId("setup-clock");
const onError = showErrorIn("setup-error");
let draft = null;

onClick("setup-done", () => {
  const { game, view } = shown.state;
  const options = { onError, others: { setup: null } };
  openGame("explore", startOf(game, writeDraft(draft)), { view, unchecked: {} }, options);
});
onClick("setup-cancel", () => {
  const { cameFrom = "explore", game } = shown.state;
  const start = { position: shown.board.position, variant: game.variant };
  if (stateOf(cameFrom)) switchMode(cameFrom, { setup: null });
  else openGame("explore", start, {}, { others: { setup: null } });
});
onClick("setup-clear", () => edit(NO_PIECES));
onClick("setup-start", () => edit(readDraft(shown.board.start)));
clockInput.addEventListener("input", () => {
  if (clockInput.checkValidity()) edit({ clock: clockInput.valueAsNumber });
});
clockInput.addEventListener("blur", () => (clockInput.value = draft.clock));

export function show() {
  const { state, board, now } = shown;
  const given = state.draft && readDraft(state.draft);
  if (state.draft && !given)
    showError({ message: `The link's draft is no board of ${board.title}.` });
  const tool = (symbol) =>
    html(
      "button",
      { "data-location": `new:${symbol}`, "aria-label": `New ${pieceName(board, symbol)}` },
      drawPiece(board, symbol),
    );
  const tools = SIDES.map((side) => board.kinds.map((kind) => tool(symbolOf(kind, side))));
  const title = "Remove the picked piece";
  const bin = { class: "bin", "data-location": "bin", "aria-label": title, title };
  byId("palette").style.setProperty("--kinds", Math.min(board.kinds.length, 10));
  byId("palette").classList.toggle("many", board.kinds.length > 10);
  fill(byId("palette"), html("button", bin, icon("bin")), tools);
  byId("clock-setting").hidden = !board.quiet_limit;
  draft = given || readDraft(now.position);
  showDraft();
}

export function stop() {}

function edit(changes) {
  draft = { ...draft, ...changes };
  recordChange({ draft: writeDraft(draft), isUntouched: false });
  showDraft();
}

function showDraft() {
  showScene({
    ...draft,
    board: shown.board,
    view: shown.state.view,
    names: SIDES.map(sideName),
    arrows: [],
    options: (location) => (pieceAt(draft.pieces, location) ? [] : null),
    put: (from, to) => edit(afterMoving(from, to)),
    editing: true,
  });
  const help = "Pick a piece, then its squares. Drag a piece off the board to remove it.";
  showStatus(draft.toMove, "Set up a position", help);
  segments(byId("turns"), SIDES, draft.toMove, (toMove) => edit({ toMove }));
  if (clockInput.valueAsNumber !== draft.clock) clockInput.value = draft.clock;
  showPositionText(writeDraft(draft));
  fill(byId("setup-error"));
}

/** The pieces and hands after a move between two locations. A `to` of null removes the piece. */
function afterMoving(from, to) {
  const [pieces, hands] = [{ ...draft.pieces }, { ...draft.hands }];
  const symbol = pieceAt(pieces, from);
  const [target, detail] = (to ?? "bin").split(":");
  const letter = symbol.at(-1).toUpperCase();
  if (from.startsWith("hand:")) hands[ownerOf(symbol)] = hands[ownerOf(symbol)].replace(letter, "");
  else delete pieces[from];
  if (target === "tray") hands[detail] += letter;
  else if (target === "hand") hands[ownerOf(detail)] += letter;
  else if (target !== "bin" && target !== "new") pieces[to] = symbol;
  return { pieces, hands };
}

function writeDraft({ pieces, hands, toMove, clock, moveNumber }) {
  const rows = rowsOf(shown.board, "first").map((row) =>
    row.map((square) => pieces[square] ?? "1").join(""),
  );
  const ranks = rows.join("/").replace(/1+/g, (run) => run.length);
  const sorted = (hand) => [...hand].sort().join("");
  const held = shown.board.has_hands
    ? `[${sorted(hands.first)}${sorted(hands.second).toLowerCase()}]`
    : "";
  return `${ranks}${held} ${toMove === "first" ? "w" : "b"} - - ${clock} ${moveNumber}`;
}

/** Parse a FEN without checking any rule. Returns null if it does not fit the board. */
function readDraft(text) {
  const [, ranks = "", held = "", turn, clock = 0, moveNumber = 1] = text.match(FEN) ?? [];
  const symbols = ranks.replace(/\d/g, (run) => ".".repeat(run)).match(/\+?[^/]/g) ?? [];
  const squares = rowsOf(shown.board, "first").flat();
  const isKnown = (symbol) => symbol === "." || kindOf(shown.board, symbol);
  if (symbols.length !== squares.length || ![...symbols, ...held].every(isKnown)) return null;
  const placed = squares.map((square, index) => [square, symbols[index]]);
  return {
    pieces: Object.fromEntries(placed.filter(([, symbol]) => symbol !== ".")),
    hands: { first: held.replace(/[a-z]/g, ""), second: held.replace(/[A-Z]/g, "").toUpperCase() },
    toMove: turn === "w" ? "first" : "second",
    clock: Number(clock),
    moveNumber,
  };
}
