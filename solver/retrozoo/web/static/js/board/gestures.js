// Moving pieces by click, by drag and by keyboard.

import { byId } from "../dom.js";
import { canPick, drawPieceAt, pick, pickedPlace, prefersPicking, putDown } from "./board.js";
import { elementAt } from "./places.js";

const DRAG_PIXELS = 6;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let drag = null;
let dragged = false; // whether the latest press became a drag, so that its click is no click

const placeOf = (element) => element?.closest("[data-place]")?.dataset.place ?? null;

/** A piece that was dragged into place needs no animation. Asking clears the answer. */
export function takeDragged() {
  const was = dragged;
  dragged = false;
  return was;
}

function choose(place) {
  const again = place === pickedPlace();
  if (prefersPicking(place) || !putDown(place)) pick(!again && canPick(place) ? place : null);
}

function press(event) {
  dragged = false;
  const place = placeOf(event.target);
  if (event.isPrimary && event.button === 0 && place && canPick(place)) {
    drag = { place, x: event.clientX, y: event.clientY, ghost: null };
  }
}

/** A press becomes a drag once the pointer has gone a few pixels. A `ghost` then follows it. */
function move({ clientX, clientY, isPrimary }) {
  if (!drag || !isPrimary) return;
  if (!drag.ghost) {
    if (Math.hypot(clientX - drag.x, clientY - drag.y) < DRAG_PIXELS) return;
    if (!canPick(drag.place)) return abandon();
    const size = `${byId("board").querySelector(".square").offsetWidth}px`;
    drag.ghost = drawPieceAt(drag.place);
    drag.ghost.classList.add("ghost");
    Object.assign(drag.ghost.style, { width: size, height: size });
    document.body.append(drag.ghost);
    pick(drag.place);
    elementAt(drag.place).classList.add("dragged");
  }
  Object.assign(drag.ghost.style, { left: `${clientX}px`, top: `${clientY}px` });
}

function release({ clientX, clientY, isPrimary }) {
  if (!isPrimary) return;
  const from = drag?.ghost && drag.place;
  abandon();
  if (!from) return;
  dragged = true;
  const to = placeOf(document.elementFromPoint(clientX, clientY));
  if (to === from) return;
  if (canPick(from)) pick(from); // the board may have been drawn anew meanwhile
  putDown(to);
  pick(null);
}

function abandon() {
  drag?.ghost?.remove();
  document.querySelector(".dragged")?.classList.remove("dragged");
  drag = null;
}

function onBoardKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const square = event.target;
  if (event.key === "Enter" || event.key === " ") {
    choose(square.dataset.place);
  } else if (event.key in DIRECTIONS) {
    const [right, down] = DIRECTIONS[event.key];
    const [rows, row] = [[...byId("board").children], square.parentElement];
    rows[rows.indexOf(row) + down]?.children[[...row.children].indexOf(square) + right]?.focus();
  } else {
    return;
  }
  event.preventDefault();
}

export function listenToGestures() {
  addEventListener("pointerdown", press);
  addEventListener("pointermove", move);
  addEventListener("pointerup", release);
  addEventListener("pointercancel", abandon);
  addEventListener("click", ({ target, detail }) => {
    if (placeOf(target) && !(dragged && detail)) choose(placeOf(target));
  });
  // The mouse leaves no focus on the board, so the arrow keys go on stepping through the game.
  addEventListener("mousedown", (event) => {
    if (!placeOf(event.target)) return;
    event.preventDefault();
    document.activeElement.blur();
  });
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    abandon();
    pick(null);
  });
  byId("board").addEventListener("keydown", onBoardKey);
  byId("board").addEventListener("focusin", ({ target }) => {
    for (const square of byId("board").querySelectorAll(".square"))
      square.tabIndex = square === target ? 0 : -1;
  });
}
