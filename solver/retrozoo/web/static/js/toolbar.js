// The buttons under the board, their keys, and the guide to the pieces.

import { drawPiece } from "./board/pieces.js";
import { byId, enable, fill, html, onClick } from "./dom.js";
import { playBest } from "./modes/explore.js";
import { copy } from "./notices.js";
import { begin, go, goToPly, shown, step } from "./store.js";
import { capital, opponentOf } from "./words.js";

const KEYS = {
  Home: "to-start",
  ArrowLeft: "step-back",
  ArrowRight: "step-forward",
  End: "to-end",
  f: "flip",
  "?": "open-guide",
};

onClick("to-start", () => goToPly(0));
onClick("step-back", () => step(-1));
onClick("step-forward", () => step(1));
onClick("to-end", () => goToPly(Infinity));
onClick("flip", () => go({ view: opponentOf(shown.state.view) }, { replace: true }));
onClick("share", () => copy(location.href, "Link"));
onClick("restart", () => begin(shown.game.name));
onClick("open-guide", openGuide);

addEventListener("keydown", (event) => {
  const isTaken = event.defaultPrevented || event.target.closest("textarea, select, dialog");
  if (isTaken || event.altKey || event.ctrlKey || event.metaKey) return;
  const key = event.key.length === 1 ? event.key.toLowerCase() : event.key;
  if (key in KEYS) byId(KEYS[key]).click();
  else if (key === "b" && shown.state.mode === "explore") playBest();
  else return;
  event.preventDefault();
});

const guideName = () => (shown.game.kinds[0].rank ? "Ranks" : "Rules");

export function showToolbar() {
  const { ply, moves, mode } = shown.state;
  for (const id of ["to-start", "step-back"]) enable(id, mode !== "setup" && ply > 0);
  for (const id of ["step-forward", "to-end"]) enable(id, mode !== "setup" && ply < moves.length);
  fill(byId("open-guide"), guideName());
}

function openGuide() {
  const { game } = shown;
  fill(byId("guide-title"), `${game.title}: ${guideName().toLowerCase()}`);
  fill(
    byId("guide-pieces"),
    game.kinds.map((kind) => html("li", {}, drawPiece(game, kind.symbol), capital(kind.name))),
  );
  for (const rules of byId("guide").querySelectorAll("[data-game]"))
    rules.hidden = rules.dataset.game !== game.name;
  byId("guide").showModal();
}
