// Starts the page, and has the current mode draw each new state.
//
// A mode exports show(), and stop(), which ends whatever show() began. Both run at every change.

import { listenToGestures } from "./board/gestures.js";
import { showControls } from "./controls.js";
import { byId, ignoreStrayClicks } from "./dom.js";
import * as explore from "./modes/explore.js";
import * as play from "./modes/play.js";
import * as puzzles from "./modes/puzzles.js";
import * as review from "./modes/review.js";
import * as setup from "./modes/setup.js";
import { showPositionForm } from "./position-form.js";
import { followHistory, onChange, shown } from "./store.js";

const MODES = { explore, play, review, puzzles, setup };
const main = document.querySelector("main");

onChange(() => {
  if (main.hidden) listenToGestures();
  main.hidden = false;
  main.dataset.mode = shown.mode;
  byId("loading").hidden = true;
  byId("promotion").close();
  for (const [name, mode] of Object.entries(MODES)) {
    mode.stop();
    byId(name).hidden = name !== shown.mode;
  }
  showControls();
  showPositionForm();
  MODES[shown.mode].show();
});

ignoreStrayClicks();
addEventListener("popstate", followHistory);
followHistory();
