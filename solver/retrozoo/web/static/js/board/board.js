// The board and the hands. They show a scene, which each mode supplies:
//
//   board, view, pieces, hands, toMove, names  what stands where
//   isOver                                     whether the game has ended here
//   last                                       the places of the last move
//   warnings                                   the squares of a lion or den in danger, and of a
//                                              lion that has reached the far rank
//   pointed                                    a place to draw the eye to
//   arrows                                     for drawArrows
//   options(place)                             where a piece may go: [{to, outcome?, plies?}], best
//                                              first, or null if it cannot be picked up
//   put(from, to)                              called with `to` null for a drag off the board
//   editing                                    whether any piece may go anywhere

import { byId, fill, html, icon, setAttribute } from "../dom.js";
import { SIDES, longValue, opponentOf, shortValue } from "../words.js";
import { drawArrows } from "./arrows.js";
import { drawEmblem, drawPiece, pieceName, symbolOf } from "./pieces.js";
import { elementAt, endsOf, pieceAt, rowsOf } from "./places.js";

export const SLIDE_MS = matchMedia("(prefers-reduced-motion: reduce)").matches ? 0 : 170;

let scene = null;
let picked = null;

export const pickedPlace = () => picked;

/** Whether a click on a place picks its piece up, even while another is picked. */
export const prefersPicking = (place) => Boolean(scene.editing) && canPick(place);

export const canPick = (place) => scene.options(place) !== null;

export const drawPieceAt = (place) =>
  drawPiece(scene.board, pieceAt(scene.pieces, place), scene.view);

/** A piece stays picked while a late answer redraws the same position. So does the palette's. */
export function showScene(next) {
  const rebuild = next.board !== scene?.board || next.view !== scene.view;
  const stays = next.editing ? picked?.startsWith("new:") : next.pieces === scene?.pieces;
  scene = next;
  if (rebuild) buildBoard();
  pick(stays && !rebuild ? picked : null);
}

/** Pick a piece up, or let go with null. */
export function pick(place) {
  picked = place;
  drawPlayer(byId("near"), scene.view);
  drawPlayer(byId("far"), opponentOf(scene.view));
  for (const square of byId("board").querySelectorAll(".square")) drawSquare(square);
  for (const element of document.querySelectorAll("[data-place]")) {
    const isPicked = element.dataset.place === picked;
    element.classList.toggle("picked", isPicked);
    element.classList.toggle("pickable", canPick(element.dataset.place));
    element.setAttribute(element.matches("button") ? "aria-pressed" : "aria-selected", isPicked);
  }
  preview(null);
}

/** Put the picked piece on a place, if it may go there. Returns whether it did. */
export function putDown(place) {
  const from = picked;
  if (!from || from === place || !(scene.editing || optionFor(place))) return false;
  if (!from.startsWith("new:")) pick(null);
  scene.put(from, place);
  return true;
}

/** Show one arrow instead of the scene's, or the scene's again with null. */
export function preview(arrow) {
  const arrows = arrow ? [arrow] : picked ? [] : scene.arrows;
  const drops = arrows.filter(({ move }) => move[1] === "@");
  const pointed = [scene.pointed, ...drops.map(({ move }) => endsOf(move, scene.toMove).from)];
  drawArrows(scene, arrows);
  for (const element of document.querySelectorAll("[data-place]"))
    element.classList.toggle("pointed", pointed.includes(element.dataset.place));
}

/** Let the piece that stands on `to` slide there from the square or hand that it left. */
export function slide({ from, to }, side) {
  const piece = elementAt(to)?.querySelector(".piece");
  if (!piece) return;
  const hand = byId(side === scene.view ? "near" : "far").querySelector(".hand");
  const [start, end] = [elementAt(from) ?? hand, elementAt(to)].map((place) =>
    place.getBoundingClientRect(),
  );
  const translate = [`${start.right - end.right}px ${start.bottom - end.bottom}px`, "0 0"];
  piece.animate({ translate, zIndex: [5, 5] }, { duration: SLIDE_MS, easing: "ease-out" });
}

const optionFor = (place) => picked && scene.options(picked)?.find(({ to }) => to === place);

const badge = (value) =>
  value?.outcome && html("span", { class: `badge ${value.outcome}` }, shortValue(value));

function buildBoard() {
  const { board, view } = scene;
  const main = document.querySelector("main");
  main.style.setProperty("--files", board.files);
  main.style.setProperty("--ranks", board.ranks);
  main.style.setProperty("--held", board.kinds.filter(({ symbol }) => symbol[0] !== "+").length);
  main.classList.toggle("with-hands", board.has_hands);
  const focused = byId("board").querySelector(":focus")?.dataset.place;
  const square = (name, x, y) =>
    html(
      "div",
      {
        role: "gridcell",
        tabindex: x === 0 && y === board.ranks - 1 ? 0 : -1,
        "data-place": name,
        "data-rank": x === 0 && name[1],
        "data-file": y === board.ranks - 1 && name[0],
        class: "square",
      },
      board.terrain[name] && icon(board.terrain[name]),
    );
  const rows = rowsOf(board, view).map((row, y) => {
    const squares = row.map((name, x) => square(name, x, y));
    return html("div", { role: "row" }, squares);
  });
  Object.assign(fill(byId("board"), rows).dataset, { game: board.name, view });
  if (focused) elementAt(focused)?.focus();
}

/** Bring a square up to date. Its piece is drawn only if it has changed: a board may have forty. */
function drawSquare(square) {
  const { board, pieces, last, warnings: [threatened, intruder] = [] } = scene;
  const place = square.dataset.place;
  const [symbol, terrain, option] = [pieces[place], board.terrain[place], optionFor(place)];
  const best = !picked && scene.options(place)?.[0];
  const isWarned = place === threatened || place === intruder;
  const classes = [
    "square",
    terrain,
    option && "target",
    option?.outcome,
    last?.includes(place) && "last",
    isWarned && "threatened",
  ];
  const words = [
    place,
    terrain,
    symbol && pieceName(board, symbol),
    place === threatened && "in danger",
    place === intruder && "about to win",
    option && "move here",
    option?.outcome && longValue(option),
  ];
  square.className = classes.filter(Boolean).join(" ");
  square.setAttribute("aria-label", words.filter(Boolean).join(", "));
  if (symbol !== square.dataset.piece) {
    square.querySelector(".piece")?.remove();
    if (symbol) square.append(drawPieceAt(place));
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
    const place = `hand:${symbol}`;
    return (
      count > 0 &&
      html(
        "button",
        { "data-place": place, "aria-label": `${pieceName(board, symbol)}, ${count} in hand` },
        drawPieceAt(place),
        count > 1 && html("span", { class: "count" }, `×${count}`),
        !picked && badge(scene.options(place)?.[0]),
      )
    );
  };
  const tray = {
    class: "tray",
    "data-place": `tray:${side}`,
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
