// The card that says how the game stands.

import { drawPiece, symbolOf } from "./board/pieces.js";
import { byId, fill, html } from "./dom.js";
import { explain } from "./notices.js";
import { shown } from "./store.js";
import { playerName, plies, shortValue } from "./words.js";

/** `sign` is a side or a value. */
export function showStatus(sign, headline, detail, ...more) {
  const figure = sign.outcome
    ? html("span", { class: `badge ${sign.outcome}`, "aria-hidden": "true" }, shortValue(sign))
    : drawPiece(
        shown.game,
        symbolOf(
          shown.game.kinds.find(({ name }) => name === "lion"),
          sign,
        ),
      );
  const words = html(
    "div",
    {},
    html("strong", {}, headline),
    html("span", { class: "quiet" }, detail),
  );
  fill(byId("status"), html("div", { class: "verdict" }, figure, words), more);
}

export function showEnding() {
  const { winner, reason } = shown.now.ending;
  const name = winner && playerName(shown.state, winner);
  const headline = !winner ? "Drawn" : name === "You" ? "You win" : `${name} wins`;
  showStatus(winner ?? { outcome: "draw" }, headline, `Game over: ${reason}.`);
}

/** The tables' verdict, or why there is none. */
export function showVerdict() {
  const { state, now, probe, refusal } = shown;
  if (now.ending) return showEnding();
  const mover = playerName(state, now.to_move);
  const turn = `${mover} to move`;
  const offer = now.draw_offer ? ` A draw is on offer: ${now.draw_offer}.` : "";
  if (!probe) {
    if (refusal.kind === "missing_table" && !refusal.command) {
      const pieces = Object.keys(now.pieces).length;
      return showStatus(now.to_move, turn, `No table reaches ${pieces} pieces.${offer}`);
    }
    return showStatus(now.to_move, turn, offer, explain(refusal));
  }
  const verb = { win: "wins", loss: "loses" }[probe.outcome];
  const headline = verb ? `${mover} ${verb} in ${plies(probe.plies)}` : "A draw";
  const unreachable =
    probe.reachable === false ? " Not reachable from the start, as Tanaka counts." : "";
  showStatus(probe, headline, `With perfect play by both.${unreachable}${offer}`);
}
