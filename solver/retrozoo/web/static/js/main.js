// Starts the page, and hands each new state to its mode.
//
// A mode has show() and leave(), which stops whatever show() began; both run at every change.

import { listenToGestures } from "./board/gestures.js";
import { byId, segments } from "./dom.js";
import * as explore from "./modes/explore.js";
import * as play from "./modes/play.js";
import * as review from "./modes/review.js";
import * as setup from "./modes/setup.js";
import { showPositionForm } from "./position-form.js";
import { begin, catalogue, followAddress, go, onChange, shown } from "./store.js";
import { showToolbar } from "./toolbar.js";

const MODES = { explore, play, review, setup };
const modeButtons = byId("modes").querySelectorAll("button");

function switchTo(mode) {
  if (mode === shown.state.mode) return;
  const changes = { mode, ...MODES[mode].entry?.() };
  if (shown.state.mode === "setup" && setup.isEdited()) setup.finish(changes);
  else go(changes);
}

onChange(() => {
  const { state, game } = shown;
  document.title = `${game.title} · retrozoo`;
  document.querySelector("main").hidden = false;
  const games = catalogue.games.map(({ name, title }) => [name, title]);
  segments(
    byId("games"),
    games,
    game.name,
    (name) => name !== game.name && begin(name, { rules: "standard" }),
  );
  for (const button of modeButtons)
    button.setAttribute("aria-pressed", button.dataset.mode === state.mode);
  for (const [name, mode] of Object.entries(MODES)) {
    mode.leave();
    byId(name).hidden = name !== state.mode;
  }
  byId("score-card").hidden = state.mode === "setup";
  showToolbar();
  showPositionForm();
  MODES[state.mode].show();
});

for (const button of modeButtons)
  button.addEventListener("click", () => switchTo(button.dataset.mode));
addEventListener("popstate", followAddress);
await followAddress();
listenToGestures();
