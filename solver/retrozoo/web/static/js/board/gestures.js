// Moving pieces by click, by drag and by keyboard.

import { byId } from "../dom.js";
import { canPick, drawPieceAt, pick, pickedLocation, prefersPicking, putDown } from "./board.js";
import { elementAt } from "./locations.js";

const DRAG_PIXELS = 6;
const DIRECTIONS = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] };

let drag = null;
let dragged = false; // whether the latest press became a drag, so that its click is ignored

const locationOf = (element) => element?.closest("[data-location]")?.dataset.location ?? null;

/** A piece that was dragged to its square needs no animation. Calling this resets the flag. */
export function takeDragged() {
  const was = dragged;
  dragged = false;
  return was;
}

function choose(location) {
  const again = location === pickedLocation();
  if (prefersPicking(location) || !putDown(location))
    pick(!again && canPick(location) ? location : null);
}

function press(event) {
  dragged = false;
  const location = locationOf(event.target);
  if (event.isPrimary && event.button === 0 && location && canPick(location)) {
    drag = { location, x: event.clientX, y: event.clientY, ghost: null };
  }
}

/** A press becomes a drag once the pointer has gone a few pixels. A `ghost` then follows it. */
function move({ clientX, clientY, isPrimary }) {
  if (!drag || !isPrimary) return;
  if (!drag.ghost) {
    if (Math.hypot(clientX - drag.x, clientY - drag.y) < DRAG_PIXELS) return;
    if (!canPick(drag.location)) return cancelDrag();
    const size = `${byId("board").querySelector(".square").offsetWidth}px`;
    drag.ghost = drawPieceAt(drag.location);
    drag.ghost.classList.add("ghost");
    Object.assign(drag.ghost.style, { width: size, height: size });
    document.body.append(drag.ghost);
    pick(drag.location);
    elementAt(drag.location).classList.add("dragged");
  }
  Object.assign(drag.ghost.style, { left: `${clientX}px`, top: `${clientY}px` });
}

function release({ clientX, clientY, isPrimary }) {
  if (!isPrimary) return;
  const from = drag?.ghost && drag.location;
  cancelDrag();
  if (!from) return;
  dragged = true;
  const to = locationOf(document.elementFromPoint(clientX, clientY));
  if (to === from) return;
  if (canPick(from)) pick(from); // the board may have been drawn anew meanwhile
  putDown(to);
  pick(null);
}

function cancelDrag() {
  drag?.ghost?.remove();
  document.querySelector(".dragged")?.classList.remove("dragged");
  drag = null;
}

function onBoardKey(event) {
  if (event.altKey || event.ctrlKey || event.metaKey) return;
  const square = event.target;
  if (event.key === "Enter" || event.key === " ") {
    choose(square.dataset.location);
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
  addEventListener("pointercancel", cancelDrag);
  addEventListener("click", ({ target, detail }) => {
    if (locationOf(target) && !(dragged && detail)) choose(locationOf(target));
  });
  // The mouse leaves no focus on the board, so the arrow keys go on stepping through the game.
  addEventListener("mousedown", (event) => {
    if (!locationOf(event.target)) return;
    event.preventDefault();
    document.activeElement.blur();
  });
  addEventListener("keydown", ({ key }) => {
    if (key !== "Escape") return;
    cancelDrag();
    pick(null);
  });
  byId("board").addEventListener("keydown", onBoardKey);
  byId("board").addEventListener("focusin", ({ target }) => {
    for (const square of byId("board").querySelectorAll(".square"))
      square.tabIndex = square === target ? 0 : -1;
  });
}
