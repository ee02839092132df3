// Set up: a draft on which any piece may go anywhere. The server judges it when it is done.
//
// The game stays as it is until then, and the draft is in the address beside it.

import { Latest, ask } from "../api.js";
import { showScene } from "../board/board.js";
import { drawPiece, pieceName, symbolOf } from "../board/pieces.js";
import { pieceAt } from "../board/places.js";
import { byId, fill, html, icon, onClick, segments } from "../dom.js";
import { begin } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { announce, explainIn, plainMessage, showTrouble } from "../notices.js";
import { showPositionText } from "../position-form.js";
import { draftOf, moved, readDraft, writeDraft } from "../setup/draft.js";
import { showStatus } from "../status.js";
import { amend, go, shown } from "../store.js";
import { SIDES, capital } from "../words.js";

const loading = new Latest();
let draft = null;

onClick("setup-done", () => finish("explore", {}, explainIn("setup-error")));
onClick("setup-cancel", () => cancel("explore"));
onClick("setup-clear", () => edit({ ...draft, pieces: {}, hands: { first: "", second: "" } }));
onClick("setup-start", () =>
  loading.run(async (signal) => {
    const start = startOf(shown.state.game, shown.board.position);
    edit(draftOf(await ask("game", start, { signal })));
  }, explainIn("setup-error")),
);

export function show() {
  const { state, board, now } = shown;
  const given = state.draft && readDraft(board, state.draft);
  if (state.draft && !given)
    showTrouble({ message: `The link's draft is no board of ${board.title}.` });
  const tool = (symbol) =>
    html(
      "button",
      { "data-place": `new:${symbol}`, "aria-label": `New ${pieceName(board, symbol)}` },
      drawPiece(board, symbol),
    );
  const tools = SIDES.map((side) => board.kinds.map((kind) => tool(symbolOf(kind, side))));
  const bin = {
    class: "bin",
    "data-place": "bin",
    "aria-label": "Remove the picked piece",
    title: "Remove the picked piece",
  };
  byId("palette").style.setProperty("--kinds", Math.min(board.kinds.length, 10));
  byId("palette").classList.toggle("many", board.kinds.length > 10);
  fill(byId("palette"), html("button", bin, icon("bin")), tools);
  edit(given || draftOf(now));
}

export const leave = () => loading.cancel();

/** Go to another mode: with the draft if it is a position, and otherwise with the game. */
export function leaveFor(mode, entry) {
  finish(mode, entry, (refusal) =>
    cancel(mode, entry, `The set-up was no position, so the game stays. ${plainMessage(refusal)}.`),
  );
}

function finish(mode, entry, refused) {
  const { game, draft: position } = shown.state;
  if (!position) return go({ mode, ...entry });
  const undo = game.moves.length > 0 && "The set-up has taken the place of the game.";
  const changes = { mode, side: draft.toMove, unchecked: {} };
  begin(startOf(game, position), changes, { refused, undo });
}

async function cancel(mode, entry = {}, message = "The set-up is cancelled.") {
  const left = shown.state;
  if ((await go({ mode, draft: null, ...entry })) && left.draft)
    announce(message, { "Back to it": () => go(left) });
}

function edit(next) {
  const { state, board, now } = shown;
  const text = writeDraft(board, (draft = next));
  amend({ draft: text === writeDraft(board, draftOf(now)) ? null : text });
  showScene({
    ...draft,
    board,
    view: state.view,
    names: SIDES.map((side) => `${capital(side)} player`),
    arrows: [],
    options: (place) => (pieceAt(draft.pieces, place) ? [] : null),
    put: (from, to) => edit(moved(draft, from, to)),
    editing: true,
  });
  showStatus(
    draft.toMove,
    "Set up a position",
    "Pick a piece, then its squares. Drag a piece off the board to remove it.",
  );
  segments(
    byId("turns"),
    SIDES.map((side) => [side, capital(side)]),
    draft.toMove,
    (toMove) => edit({ ...draft, toMove }),
  );
  showPositionText(text);
  fill(byId("setup-error"));
}
