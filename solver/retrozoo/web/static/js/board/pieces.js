// Drawing a piece: a pointed tile with its steps, or a token with its rank.

import { svg } from "../dom.js";

const POINTED_TILE = "M50 1L90 9q6 1 6 7v73q0 7-7 7H11q-7 0-7-7V16q0-6 6-7z";
const TOKENS = {
  first: "M50 3a47 47 0 1 0 0 94a47 47 0 1 0 0-94z",
  second: "M26 5h48l21 21v48L74 95H26L5 74V26z",
};
const [STEP_REACH, JUMP_ASIDE] = [36, 28];

export const ownerOf = (symbol) => (symbol === symbol.toUpperCase() ? "first" : "second");

export const symbolOf = (kind, side) =>
  side === "first" ? kind.symbol : kind.symbol.toLowerCase();

export const kindOf = (board, symbol) =>
  board.kinds.find((kind) => kind.symbol === symbol.toUpperCase());

export const pieceName = (board, symbol) =>
  `${ownerOf(symbol)} player's ${kindOf(board, symbol).name}`;

/** `view` is the player at the bottom: the other's tiles point down. */
export function drawPiece(board, symbol, view = ownerOf(symbol)) {
  const [kind, side] = [kindOf(board, symbol), ownerOf(symbol)];
  return frame(side, kind.rank ? token(kind, side) : tile(kind, side !== view));
}

/** A blank piece that stands for a player. */
export function drawEmblem(board, side) {
  const outline = board.kinds[0].rank ? TOKENS[side] : POINTED_TILE;
  return frame(side, svg("path", { class: "tile", d: outline }));
}

const frame = (side, parts) =>
  svg("svg", { class: `piece ${side}`, viewBox: "0 0 100 100", "aria-hidden": "true" }, parts);

function face(kind, x, y, size) {
  const href = `static/art/animals.svg#${kind.name.replace("promoted ", "")}`;
  return svg("use", { class: "face", href, x, y, width: size, height: size });
}

/** A step is a dot, a slide a pointer, and the rabbit's jump a ring. */
function stepMark(kind, [right, forward]) {
  const isJump = forward > 1;
  const x = 50 + (isJump ? JUMP_ASIDE : STEP_REACH) * right;
  const y = 51 - STEP_REACH * Math.sign(forward) + (right && forward > 0 && !isJump ? 4 : 0);
  if (!kind.slides.some((slide) => `${slide}` === `${[right, forward]}`))
    return svg("circle", { class: isJump ? "step jump" : "step", cx: x, cy: y, r: 4.2 });
  const transform = `translate(${x} ${y}) rotate(${(Math.atan2(right, forward) * 180) / Math.PI})`;
  return svg("path", { class: "step slide", d: "M0-8L7 6H-7z", transform });
}

function tile(kind, turned) {
  return svg(
    "g",
    {
      class: kind.name.startsWith("promoted") && "promoted",
      transform: turned && "rotate(180 50 50)",
    },
    svg("path", { class: "tile", d: POINTED_TILE }),
    face(kind, 19, 20, 62),
    kind.steps.map((step) => stepMark(kind, step)),
  );
}

function token(kind, side) {
  return [
    svg("path", { class: "tile", d: TOKENS[side] }),
    face(kind, 13, 11, 74),
    svg("circle", { class: "rank", cx: 83, cy: 82, r: 18 }),
    svg("text", { x: 83, y: 83 }, kind.rank),
  ];
}
