// The buttons under the board, and their keys.

import { byId, enable, fill, onClick } from "./dom.js";
import { goToPly } from "./game/actions.js";
import { guideName, openGuide } from "./guide.js";
import { playBest } from "./modes/explore.js";
import { copy } from "./notices.js";
import { go, shown, wantedState } from "./store.js";
import { opponentOf } from "./words.js";

const KEYS = {
  Home: "to-start",
  ArrowLeft: "step-back",
  ArrowRight: "step-forward",
  End: "to-end",
  f: "flip",
  "?": "open-guide",
};

onClick("to-start", () => goToPly(0));
onClick("step-back", () => goToPly(wantedState().ply - 1));
onClick("step-forward", () => goToPly(wantedState().ply + 1));
onClick("to-end", () => goToPly(Infinity));
onClick("flip", () => go({ view: opponentOf(wantedState().view) }, { replace: true }));
onClick("share", () => copy(location.href, "Link"));
onClick("open-guide", openGuide);

addEventListener("keydown", (event) => {
  const isTaken = event.defaultPrevented || event.target.closest?.("textarea, select, dialog");
  if (!shown.board || isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key in KEYS) byId(KEYS[key]).click();
  else if (key === "b" && shown.state.mode === "explore") playBest();
  else return;
  event.preventDefault();
});

export function showToolbar() {
  const { ply, moves, mode } = shown.state;
  const hasGame = !["setup", "puzzles"].includes(mode);
  for (const id of ["to-start", "step-back"]) enable(id, hasGame && ply > 0);
  for (const id of ["step-forward", "to-end"]) enable(id, hasGame && ply < moves.length);
  enable("flip", mode !== "puzzles");
  fill(byId("open-guide"), guideName());
}
