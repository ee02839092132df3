// The guide to a game's pieces and rules.

import { drawPiece } from "./board/pieces.js";
import { byId, fill, html } from "./dom.js";
import { shown } from "./store.js";
import { capital } from "./words.js";

export const guideName = () => (shown.board.kinds[0].rank ? "Ranks" : "Rules");

export function openGuide() {
  const { board } = shown;
  fill(byId("guide-title"), `${board.title}: ${guideName().toLowerCase()}`);
  const piece = ({ symbol, name }) => html("li", {}, drawPiece(board, symbol), capital(name));
  const rule = (text) => html("li", {}, inPageTerms(text));
  fill(byId("guide-pieces"), board.kinds.map(piece));
  fill(byId("guide-rules"), board.primer.map(rule));
  byId("guide").showModal();
}

/** The sentences are also the terminal's, where terrain is a sign and a move is typed. */
const inPageTerms = (text) =>
  text
    .replace(/ \((?:[~#@]|\w@\w\d)\)/g, "")
    .replace("To promote, add + to", "A piece may promote on");
