// Drawing a piece: a pointed tile with its steps, or a token with its rank.

import { svg } from "../dom.js";

const POINTED_TILE = "M50 1L90 9q6 1 6 7v73q0 7-7 7H11q-7 0-7-7V16q0-6 6-7z";
const TOKENS = {
  first: "M50 3a47 47 0 1 0 0 94a47 47 0 1 0 0-94z",
  second: "M26 5h48l21 21v48L74 95H26L5 74V26z",
};
const STEP_REACH = 36;

export const ownerOf = (symbol) => (symbol === symbol.toUpperCase() ? "first" : "second");

export const symbolOf = (kind, side) =>
  side === "first" ? kind.symbol : kind.symbol.toLowerCase();

export const kindOf = (game, symbol) =>
  game.kinds.find((kind) => kind.symbol === symbol.toUpperCase());

export const pieceName = (game, symbol) =>
  `${ownerOf(symbol)} player's ${kindOf(game, symbol).name}`;

/** `view` is the player at the bottom: the other's tiles point down. */
export function drawPiece(game, symbol, view = ownerOf(symbol)) {
  const [kind, side] = [kindOf(game, symbol), ownerOf(symbol)];
  return frame(side, kind.rank ? token(kind, side) : tile(kind, side !== view));
}

/** A blank piece that stands for a player. */
export function drawEmblem(game, side) {
  return frame(
    side,
    svg("path", { class: "tile", d: game.kinds[0].rank ? TOKENS[side] : POINTED_TILE }),
  );
}

const frame = (side, parts) =>
  svg("svg", { class: `piece ${side}`, viewBox: "0 0 100 100", "aria-hidden": "true" }, parts);

const face = (kind, x, y, size) =>
  svg("use", {
    class: "face",
    href: `static/art/animals.svg#${kind.name}`,
    x,
    y,
    width: size,
    height: size,
  });

function tile(kind, turned) {
  const dot = ([right, forward]) =>
    svg("circle", {
      class: "step",
      cx: 50 + STEP_REACH * right,
      cy: 51 - STEP_REACH * forward + (right && forward > 0 ? 4 : 0),
      r: 4.2,
    });
  return svg(
    "g",
    { transform: turned && "rotate(180 50 50)" },
    svg("path", { class: "tile", d: POINTED_TILE }),
    face(kind, 19, 20, 62),
    kind.steps.map(dot),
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
