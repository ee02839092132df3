// Starts the page, and hands each new state to its mode.
//
// A mode has show() and leave(), which stops whatever show() began; both run at every change.
// It may have onEnter(), which gives the changes that come with choosing it.

import { listenToGestures } from "./board/gestures.js";
import { byId, ignoreStrayClicks } from "./dom.js";
import { showHeader } from "./header.js";
import * as explore from "./modes/explore.js";
import * as play from "./modes/play.js";
import * as puzzles from "./modes/puzzles.js";
import * as review from "./modes/review.js";
import * as setup from "./modes/setup.js";
import { showPositionForm } from "./position-form.js";
import { showRulesForm } from "./rules-form.js";
import { followAddress, go, onChange, shown } from "./store.js";
import { showToolbar } from "./toolbar.js";

const MODES = { explore, play, review, puzzles, setup };
const main = document.querySelector("main");
const modeButtons = byId("modes").querySelectorAll("button");

function switchTo(mode) {
  if (!shown.board || mode === shown.state.mode) return;
  scrollTo(0, 0);
  const changes = { mode, ...MODES[mode].onEnter?.() };
  if (shown.state.mode === "setup") setup.leaveWith(changes);
  else go(changes);
}

onChange(() => {
  const { state } = shown;
  if (main.hidden) listenToGestures();
  main.hidden = false;
  main.dataset.mode = state.mode;
  byId("loading").hidden = true;
  byId("promotion").close();
  for (const button of modeButtons)
    button.setAttribute("aria-pressed", button.dataset.mode === state.mode);
  for (const [name, mode] of Object.entries(MODES)) {
    mode.leave();
    byId(name).hidden = name !== state.mode;
  }
  showHeader();
  showToolbar();
  showPositionForm();
  showRulesForm();
  MODES[state.mode].show();
});

for (const button of modeButtons)
  button.addEventListener("click", () => switchTo(button.dataset.mode));
ignoreStrayClicks();
addEventListener("popstate", followAddress);
followAddress();
