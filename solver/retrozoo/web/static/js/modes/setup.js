// Set up: a draft on which any piece may go anywhere. The server judges it when it is done.
//
// The game stays as it is until then, and the draft is in the address beside it.

import { Latest, ask } from "../api.js";
import { showScene } from "../board/board.js";
import { drawPiece, pieceName, symbolOf } from "../board/pieces.js";
import { NO_PIECES, pieceAt } from "../board/places.js";
import { byId, fill, html, icon, onClick, segments } from "../dom.js";
import { begin } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { announce, explainIn, plainMessage, showTrouble } from "../notices.js";
import { showPositionText } from "../position-form.js";
import { draftOf, moved, readDraft, writeDraft } from "../setup/draft.js";
import { showStatus } from "../status.js";
import { amend, go, shown } from "../store.js";
import { SIDES, sideName } from "../words.js";

const loading = new Latest();
let draft = null;

onClick("setup-done", () => finish({ mode: "explore" }, explainIn("setup-error")));
onClick("setup-cancel", () => cancel({ mode: "explore" }, "The set-up is cancelled."));
onClick("setup-clear", () => edit({ ...draft, ...NO_PIECES }));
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
  const title = "Remove the picked piece";
  const bin = { class: "bin", "data-place": "bin", "aria-label": title, title };
  byId("palette").style.setProperty("--kinds", Math.min(board.kinds.length, 10));
  byId("palette").classList.toggle("many", board.kinds.length > 10);
  fill(byId("palette"), html("button", bin, icon("bin")), tools);
  edit(given || draftOf(now));
}

export const leave = () => loading.cancel();

/** Go to another mode: with the draft if it is a position, and otherwise with the game. */
export function leaveWith(changes) {
  finish(changes, (refusal) =>
    cancel(changes, `The set-up is not legal, so your game is kept. ${plainMessage(refusal)}.`),
  );
}

function finish(changes, refused) {
  const { game, draft: position } = shown.state;
  if (!position) return go(changes);
  const undo = game.moves.length > 0 && "The set-up has taken the place of the game.";
  const fresh = { mode: changes.mode, side: draft.toMove, unchecked: {} };
  begin(startOf(game, position), fresh, { refused, undo });
}

async function cancel(changes, message) {
  const left = shown.state;
  if ((await go({ ...changes, draft: null })) && left.draft)
    announce(message, { "Back to it": () => go(left) });
}

/** Show a draft. One that is the same as the game's position stays out of the address. */
function edit(next) {
  const { state, board, now } = shown;
  draft = next;
  const text = writeDraft(board, draft);
  amend({ draft: text === writeDraft(board, draftOf(now)) ? null : text });
  showScene({
    ...draft,
    board,
    view: state.view,
    names: SIDES.map(sideName),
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
  segments(byId("turns"), SIDES, draft.toMove, (toMove) => edit({ ...draft, toMove }));
  showPositionText(text);
  fill(byId("setup-error"));
}
