// Arrows over the board, in units of one square. A drop is a ring around a small piece.

import { byId, fill, svg } from "../dom.js";
import { drawPiece } from "./pieces.js";
import { moveEnds, pieceAt, rowsOf } from "./locations.js";

const [SHAFT, HEAD, HEAD_LENGTH, TAIL_GAP, TIP_GAP] = [0.055, 0.15, 0.22, 0.33, 0.12];

/** Each arrow has a `move` in coordinates and a `style` of CSS classes. */
export function drawArrows({ board, view, toMove }, arrows) {
  const rows = rowsOf(board, view);
  const centres = new Map(
    rows.flatMap((row, y) => row.map((square, x) => [square, [x + 0.5, y + 0.5]])),
  );
  const draw = ({ move, style }) => {
    const { from, to } = moveEnds(move, toMove);
    const shape = centres.has(from)
      ? arrow(centres.get(from), centres.get(to))
      : ring(centres.get(to), drawPiece(board, pieceAt({}, from), view));
    return svg("g", { class: style, "data-move": move }, shape);
  };
  byId("arrows").setAttribute("viewBox", `0 0 ${board.files} ${board.ranks}`);
  fill(byId("arrows"), arrows.map(draw));
}

function ring([x, y], piece) {
  const transform = `translate(${x - 0.25} ${y - 0.25}) scale(0.005)`;
  return [
    svg("circle", { class: "ring", cx: x, cy: y, r: 0.4 }),
    svg("g", { class: piece.getAttribute("class"), transform }, [...piece.children]),
  ];
}

function arrow([x, y], [toX, toY]) {
  const tip = Math.hypot(toX - x, toY - y) - TIP_GAP;
  const neck = tip - HEAD_LENGTH;
  const degrees = (Math.atan2(toY - y, toX - x) * 180) / Math.PI;
  return svg("path", {
    class: "arrow",
    transform: `translate(${x} ${y}) rotate(${degrees})`,
    d: `M${TAIL_GAP} ${-SHAFT}H${neck}V${-HEAD}L${tip} 0L${neck} ${HEAD}V${SHAFT}H${TAIL_GAP}z`,
  });
}
