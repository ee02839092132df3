// Set up: a draft on which any piece may go anywhere. The server judges it when it is done.

import { Latest, ask } from "../api.js";
import { showScene } from "../board/board.js";
import { drawPiece, kindOf, ownerOf, pieceName, symbolOf } from "../board/pieces.js";
import { pieceAt, rowsOf } from "../board/places.js";
import { byId, fill, html, icon, onClick, segments } from "../dom.js";
import { explainIn } from "../notices.js";
import { showPositionText } from "../position-form.js";
import { showStatus } from "../status.js";
import { begin, shown } from "../store.js";
import { SIDES, capital } from "../words.js";

const loading = new Latest();
let draft = null;

onClick("setup-done", () => finish({ mode: "explore" }));
onClick("setup-clear", () => edit({ pieces: {}, hands: { first: "", second: "" } }));
onClick("setup-start", () =>
  loading.run(async (signal) => {
    const { pieces, hands, to_move } = await ask("game", { position: shown.game.name }, { signal });
    edit({ pieces, hands, toMove: to_move });
  }, explainIn("setup-error")),
);

export function show() {
  const { game, now } = shown;
  const isNew = draft?.basis !== now.position;
  if (isNew)
    draft = { basis: now.position, pieces: now.pieces, hands: now.hands, toMove: now.to_move };
  const tool = (symbol) =>
    html(
      "button",
      { "data-place": `new:${symbol}`, "aria-label": `New ${pieceName(game, symbol)}` },
      drawPiece(game, symbol),
    );
  const tools = SIDES.map((side) => game.kinds.map((kind) => tool(symbolOf(kind, side))));
  byId("palette").style.setProperty("--kinds", game.kinds.length);
  fill(
    byId("palette"),
    tools,
    html("button", { class: "bin", "data-place": "bin" }, icon("bin"), "Remove the picked piece"),
  );
  edit({});
}

export function leave() {
  loading.cancel();
  if (shown.state.mode !== "setup") draft = null;
}

export const isEdited = () => draftFen() !== shown.now.position;

/** Make the draft the game's start, if the server takes it. */
export const finish = (changes) =>
  begin(draftFen(), changes, { refused: explainIn("setup-error") });

function edit(changes) {
  const { game, state } = shown;
  draft = { ...draft, ...changes };
  const options = (place) => (pieceAt(draft.pieces, place) ? [] : null);
  const names = SIDES.map((side) => `${capital(side)} player`);
  showScene({ ...draft, game, view: state.view, names, arrows: [], options, put, editing: true });
  showStatus(
    draft.toMove,
    "Set up a position",
    "Pick a piece, then its squares. Drag a piece off the board to remove it.",
  );
  segments(
    byId("turns"),
    SIDES.map((side) => [side, capital(side)]),
    draft.toMove,
    (toMove) => edit({ toMove }),
  );
  showPositionText(draftFen());
  fill(byId("setup-error"));
}

function put(from, to) {
  const [pieces, hands] = [{ ...draft.pieces }, { ...draft.hands }];
  const symbol = pieceAt(pieces, from);
  const [source, [target, detail]] = [from.split(":")[0], (to ?? "bin").split(":")];
  if (source === "hand")
    hands[ownerOf(symbol)] = hands[ownerOf(symbol)].replace(symbol.toUpperCase(), "");
  else delete pieces[from];
  if (target === "tray" || target === "hand") {
    hands[target === "tray" ? detail : ownerOf(detail)] += kindOf(
      shown.game,
      symbol,
    ).symbol.replace("+", "");
  } else if (source === "new" && pieces[to] === symbol) {
    delete pieces[to];
  } else if (target !== "bin" && target !== "new") {
    pieces[to] = symbol;
  }
  edit({ pieces, hands });
}

function draftFen() {
  const { pieces, hands, toMove } = draft;
  const rows = rowsOf(shown.game, "first").map((row) =>
    row.map((square) => pieces[square] ?? "1").join(""),
  );
  const board = rows.join("/").replace(/1+/g, (run) => run.length);
  const held = shown.game.has_hands ? `[${hands.first}${hands.second.toLowerCase()}]` : "";
  return `${board}${held} ${toMove === "first" ? "w" : "b"} - - 0 1`;
}
