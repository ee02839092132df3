// A draft: {pieces, hands, toMove}, which no rule has checked, and its FEN.

import { kindOf, ownerOf } from "../board/pieces.js";
import { pieceAt, rowsOf } from "../board/places.js";

export const draftOf = ({ pieces, hands, to_move }) => ({ pieces, hands, toMove: to_move });

/** The draft with a piece moved from one place to another. With `to` null, it is removed. */
export function moved(draft, from, to) {
  const [pieces, hands] = [{ ...draft.pieces }, { ...draft.hands }];
  const symbol = pieceAt(pieces, from);
  const [target, detail] = (to ?? "bin").split(":");
  const letter = symbol.at(-1).toUpperCase();
  if (from.startsWith("hand:")) hands[ownerOf(symbol)] = hands[ownerOf(symbol)].replace(letter, "");
  else delete pieces[from];
  if (target === "tray") hands[detail] += letter;
  else if (target === "hand") hands[ownerOf(detail)] += letter;
  else if (target !== "bin" && target !== "new") pieces[to] = symbol;
  return { ...draft, pieces, hands };
}

export function writeDraft(board, { pieces, hands, toMove }) {
  const rows = rowsOf(board, "first").map((row) =>
    row.map((square) => pieces[square] ?? "1").join(""),
  );
  const ranks = rows.join("/").replace(/1+/g, (run) => run.length);
  const sorted = (hand) => [...hand].sort().join("");
  const held = board.has_hands
    ? `[${sorted(hands.first)}${sorted(hands.second).toLowerCase()}]`
    : "";
  return `${ranks}${held} ${toMove === "first" ? "w" : "b"} - - 0 1`;
}

/** The draft that `writeDraft` wrote, or null if the text is none for this board. */
export function readDraft(board, text) {
  const [, ranks, held = "", turn] = text.match(/^([^[ ]+)(?:\[(\w*)\])? ([wb])/) ?? [];
  if (!ranks) return null;
  const symbols = ranks.replace(/\d/g, (run) => ".".repeat(run)).match(/\+?[^/]/g) ?? [];
  const squares = rowsOf(board, "first").flat();
  const placed = squares
    .map((square, at) => [square, symbols[at]])
    .filter(([, each]) => each !== ".");
  if (symbols.length !== squares.length) return null;
  if (![...placed.map(([, each]) => each), ...held].every((each) => kindOf(board, each)))
    return null;
  const hands = {
    first: held.replace(/[a-z]/g, ""),
    second: held.replace(/[A-Z]/g, "").toUpperCase(),
  };
  return { pieces: Object.fromEntries(placed), hands, toMove: turn === "w" ? "first" : "second" };
}
