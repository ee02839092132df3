// The board and the hands. They show a scene, which each mode supplies:
//
//   board, view, pieces, hands, toMove, names  what stands where
//   isOver             whether the game has ended here
//   last               the locations of the last move
//   warnings           the squares of a lion or den in danger, and of a lion on the far rank
//   pointed            a location to highlight, as a hint
//   arrows             for drawArrows
//   options(location)  where a piece may go: [{to, outcome?, plies?}], best first; or null if it
//                      cannot be picked up
//   put(from, to)      called for a move, with `to` null for a drag off the board
//   reject(from, to)   called for an attempt that is not among the options
//   editing            whether any piece may go anywhere

import { byId, fill, html, icon, setAttribute } from "../dom.js";
import { SIDES, longValue, opponentOf, shortValue } from "../words.js";
import { drawArrows } from "./arrows.js";
import { drawEmblem, drawPiece, pieceName, symbolOf } from "./pieces.js";
import { elementAt, moveEnds, pieceAt, rowsOf } from "./locations.js";

export const SLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 170;

let scene = null;
let picked = null;

export const pickedLocation = () => picked;

/** While editing, a click on a piece replaces it, unless it is off the board or the same piece. */
export function prefersPicking(location) {
  if (!scene.editing || !picked || !canPick(location)) return false;
  const isOnBoard = location in scene.pieces;
  return !isOnBoard || scene.pieces[location] === pieceAt(scene.pieces, picked);
}

export const canPick = (location) => scene.options(location) !== null;

export const drawPieceAt = (location) =>
  drawPiece(scene.board, pieceAt(scene.pieces, location), scene.view);

/** A piece stays picked while a late answer redraws the same position. So does the palette's. */
export function showScene(next) {
  const rebuild = next.board !== scene?.board || next.view !== scene.view;
  const stays = next.editing ? picked?.startsWith("new:") : next.pieces === scene?.pieces;
  scene = next;
  if (rebuild) buildBoard();
  pick(stays && !rebuild ? picked : null);
}

export const turnBoard = (view) => showScene({ ...scene, view });

/** Pick a piece up, or let go with null. */
export function pick(location) {
  picked = location;
  drawPlayer(byId("near"), scene.view);
  drawPlayer(byId("far"), opponentOf(scene.view));
  for (const square of byId("board").querySelectorAll(".square")) drawSquare(square);
  for (const element of document.querySelectorAll("[data-location]")) {
    const isPicked = element.dataset.location === picked;
    element.classList.toggle("picked", isPicked);
    element.classList.toggle("pickable", canPick(element.dataset.location));
    element.setAttribute(element.matches("button") ? "aria-pressed" : "aria-selected", isPicked);
  }
  preview(null);
}

/** Put the picked piece on a location, if it may go there. Returns whether it did. */
export function putDown(location) {
  const from = picked;
  if (!from || from === location) return false;
  if (!scene.editing && !optionFor(location)) {
    if (/^\w\d$/.test(location) && !canPick(location)) scene.reject(from, location);
    return false;
  }
  if (!from.startsWith("new:")) pick(null);
  scene.put(from, location);
  return true;
}

/** Show one arrow instead of the scene's, or the scene's again with null. */
export function preview(arrow) {
  const arrows = arrow ? [arrow] : picked && !scene.pointed ? [] : scene.arrows;
  const drops = arrows.filter(({ move }) => move[1] === "@");
  const pointed = [scene.pointed, ...drops.map(({ move }) => moveEnds(move, scene.toMove).from)];
  drawArrows(scene, arrows);
  for (const element of document.querySelectorAll("[data-location]"))
    element.classList.toggle("pointed", pointed.includes(element.dataset.location));
}

/** Let the piece that stands on `to` slide there from the square or hand that it left. */
export function slide({ from, to }, side) {
  const piece = elementAt(to)?.querySelector(".piece");
  if (!piece) return;
  const hand = byId(side === scene.view ? "near" : "far").querySelector(".hand");
  const [start, end] = [elementAt(from) ?? hand, elementAt(to)].map((location) =>
    location.getBoundingClientRect(),
  );
  const translate = [`${start.right - end.right}px ${start.bottom - end.bottom}px`, "0 0"];
  piece.animate({ translate, zIndex: [5, 5] }, { duration: SLIDE_MS, easing: "ease-out" });
}

const optionFor = (location) =>
  picked && scene.options(picked)?.find(({ to }) => to === location);

const badge = (value) =>
  value?.outcome && html("span", { class: `badge ${value.outcome}` }, shortValue(value));

function buildBoard() {
  const { board, view } = scene;
  const main = document.querySelector("main");
  main.style.setProperty("--files", board.files);
  main.style.setProperty("--ranks", board.ranks);
  main.style.setProperty("--held", board.kinds.filter(({ symbol }) => symbol[0] !== "+").length);
  main.classList.toggle("with-hands", board.has_hands);
  const focused = byId("board").querySelector(":focus")?.dataset.location;
  const square = (name, x, y) =>
    html(
      "div",
      {
        role: "gridcell",
        tabindex: x === 0 && y === board.ranks - 1 ? 0 : -1,
        "data-location": name,
        "data-rank": x === 0 && name[1],
        "data-file": y === board.ranks - 1 && name[0],
        class: "square",
      },
      board.terrain[name] && icon(board.terrain[name]),
    );
  const rows = rowsOf(board, view).map((row, y) => {
    const squares = row.map((name, x) => square(name, x, y));
    const rank = Number(row[0][1]);
    const { promotion_ranks: zone, ranks } = board;
    const home = rank <= zone ? "first" : rank > ranks - zone && "second";
    return html("div", { role: "row", "data-home": home }, squares);
  });
  fill(byId("board"), rows).dataset.game = board.name;
  if (focused) elementAt(focused)?.focus();
}

/** Bring a square up to date. Its piece is drawn only if it has changed: a board may have forty. */
function drawSquare(square) {
  const { board, pieces, last, warnings: [threatened, intruder] = [] } = scene;
  const location = square.dataset.location;
  const [symbol, terrain] = [pieces[location], board.terrain[location]];
  const option = optionFor(location);
  const best = !picked && scene.options(location)?.[0];
  const isWarned = location === threatened || location === intruder;
  const classes = [
    "square",
    terrain,
    option && "target",
    option?.outcome,
    last?.includes(location) && "last",
    isWarned && "threatened",
  ];
  const words = [
    location,
    terrain,
    symbol && pieceName(board, symbol),
    location === threatened && "in danger",
    location === intruder && "about to win",
    option && "move here",
    option?.outcome && longValue(option),
  ];
  square.className = classes.filter(Boolean).join(" ");
  square.setAttribute("aria-label", words.filter(Boolean).join(", "));
  if (symbol !== square.dataset.piece) {
    square.querySelector(".piece")?.remove();
    if (symbol) square.append(drawPieceAt(location));
    setAttribute(square, "data-piece", symbol);
  }
  for (const mark of square.querySelectorAll("span")) mark.remove();
  const marks = [
    isWarned && html("span", { class: "warning" }, "!"),
    badge(option || best) || (option && html("span", { class: "spot" })),
  ];
  square.append(...marks.filter(Boolean));
}

function drawPlayer(bar, side) {
  const { board, hands, names, toMove, isOver, editing } = scene;
  const held = (kind) => {
    const [symbol, count] = [symbolOf(kind, side), hands[side].split(kind.symbol).length - 1];
    const [location, label] = [`hand:${symbol}`, `${pieceName(board, symbol)}, ${count} in hand`];
    return (
      count > 0 &&
      html(
        "button",
        { "data-location": location, "aria-label": label },
        drawPieceAt(location),
        count > 1 && html("span", { class: "count" }, `×${count}`),
        !picked && badge(scene.options(location)?.[0]),
      )
    );
  };
  const tray = {
    class: "tray",
    "data-location": `tray:${side}`,
    "aria-label": `Put in the ${side} player's hand`,
  };
  bar.classList.toggle("to-move", side === toMove && !isOver);
  fill(
    bar,
    drawEmblem(board, side),
    html("span", { class: "name" }, names[SIDES.indexOf(side)]),
    html("span", { class: "turn" }, "to move"),
    html(
      "div",
      { class: "hand" },
      board.kinds.map(held),
      editing && board.has_hands && html("button", tray, "Hand"),
    ),
  );
}
