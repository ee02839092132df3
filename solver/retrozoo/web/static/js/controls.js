// The controls that all modes share: the header, the toolbar with its keys, and the guide.

import { turnBoard } from "./board/board.js";
import { drawPiece } from "./board/pieces.js";
import { byId, enable, fill, html, onClick, segments } from "./dom.js";
import { startOf } from "./game.js";
import { playBest } from "./modes/explore.js";
import { copy } from "./notices.js";
import {
  catalogue,
  isSettled,
  openGame,
  recordChange,
  shown,
  stateOf,
  switchMode,
  updateView,
} from "./store.js";
import { capital, opponentOf } from "./words.js";

const KEYS = {
  Home: "to-start",
  ArrowLeft: "step-back",
  ArrowRight: "step-forward",
  End: "to-end",
  f: "flip",
  "?": "open-guide",
};

const [menu, modeButtons] = [byId("more-games"), byId("modes").querySelectorAll("button")];

for (const button of modeButtons)
  button.addEventListener("click", () => chooseMode(button.dataset.mode));
menu.addEventListener("change", () => chooseBoard(menu.value));
onClick("to-start", () => step(-Infinity));
onClick("step-back", () => step(-1));
onClick("step-forward", () => step(1));
onClick("to-end", () => step(Infinity));
onClick("flip", flip);
onClick("share", copyLink);
onClick("open-guide", openGuide);

addEventListener("keydown", (event) => {
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  // A menu takes letters and the vertical arrows, but not the keys that step through the game.
  const takers = `textarea, input[type=number], dialog${key.length === 1 ? ", select" : ""}`;
  const isTaken = event.defaultPrevented || event.target.closest?.(takers);
  if (!shown.board || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  if (key in KEYS) byId(KEYS[key]).click();
  else if (key === "b" && shown.mode === "explore") playBest();
  else return;
  event.preventDefault();
});

/** A mode begins with the board and rules in view. Until it is edited, Set up copies the board. */
function chooseMode(mode) {
  if (!shown.board || (mode === shown.mode && isSettled())) return;
  const [{ state, board, now }, own] = [shown, stateOf(mode)];
  scrollTo(0, 0);
  if (mode === "setup" && shown.mode !== mode && (!own || own.isUntouched)) {
    const changes = { view: state.view, cameFrom: shown.mode, isUntouched: true };
    openGame(mode, startOf(state.game, now.position), changes);
  } else if (own) {
    switchMode(mode);
  } else {
    openGame(mode, startOf(state.game, board.position));
  }
}

function chooseBoard(chosen) {
  if (chosen === shown.board.title) return;
  const { position, variant } = catalogue.boards.find(({ title }) => title === chosen);
  openGame(shown.mode, { position, variant });
}

const step = (plies) =>
  updateView(({ ply, moves }) => ({ ply: Math.max(0, Math.min(ply + plies, moves.length)) }));

/** Only the board is drawn again, so that a hint, a search or a build stays in view. */
function flip() {
  if (!isSettled()) return updateView(({ view }) => ({ view: opponentOf(view) }));
  recordChange({ view: opponentOf(shown.state.view) });
  turnBoard(shown.state.view);
}

/** A visitor who came in by the cookie has no token in the address. */
function copyLink() {
  const link = new URL(location.href);
  if (catalogue.token) link.searchParams.set("token", catalogue.token);
  copy(link.href, "Link");
}

export function showControls() {
  const { mode, state } = shown;
  for (const button of modeButtons)
    button.setAttribute("aria-pressed", button.dataset.mode === mode);
  const hasMoves = !["setup", "puzzles"].includes(mode);
  for (const id of ["to-start", "step-back"]) enable(id, hasMoves && state.ply > 0);
  for (const id of ["step-forward", "to-end"])
    enable(id, hasMoves && state.ply < state.moves.length);
  enable("flip", mode !== "puzzles");
  fill(byId("open-guide"), guideName());
  showBoardChoice();
}

/** The games that have tables get buttons, and the other boards a menu. */
function showBoardChoice() {
  const { title } = shown.board;
  const hasButton = (name) => catalogue.games.some((game) => game.title === name);
  const titles = [...new Set([...catalogue.boards.map((board) => board.title), title])];
  segments(byId("games"), titles.filter(hasButton), title, chooseBoard);
  const options = titles.filter((name) => !hasButton(name)).map((name) => html("option", {}, name));
  fill(menu, html("option", { value: "", disabled: "" }, "More games"), options);
  menu.value = hasButton(title) ? "" : title;
  menu.classList.toggle("chosen", !hasButton(title));
  document.title = `${title} · retrozoo`;
}

const guideName = () => (shown.board.kinds[0].rank ? "Ranks" : "Rules");

function openGuide() {
  const { board } = shown;
  fill(byId("guide-title"), `${board.title}: ${guideName().toLowerCase()}`);
  const piece = ({ symbol, name }) => html("li", {}, drawPiece(board, symbol), capital(name));
  const rule = (text) => html("li", {}, withoutNotation(text));
  fill(byId("guide-pieces"), board.kinds.map(piece));
  fill(byId("guide-rules"), board.primer.map(rule));
  byId("guide").showModal();
}

/** The same sentences serve the terminal, where terrain is a sign and a move is typed. */
const withoutNotation = (text) =>
  text
    .replace(/ \((?:[~#@]|\w@\w\d)\)/g, "")
    .replace("To promote, add + to", "A piece may promote on");
