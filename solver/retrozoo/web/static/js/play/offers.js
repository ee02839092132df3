// Draw offers: the rules' own, and a player's. They are asked beside the board, never over it.

import { byId, fill, onClick } from "../dom.js";
import { acceptsDraw } from "../engine.js";
import { playerName } from "../status.js";
import { go, shown } from "../store.js";
import { capital, does, opponentOf } from "../words.js";
import { endGame } from "./actions.js";

let answer = null; // takes whether the offer in view is accepted

onClick("accept-draw", () => answer(true));
onClick("decline-draw", () => answer(false));

function showOffer(reason, onAnswer) {
  answer = onAnswer;
  fill(byId("offer-reason"), reason);
  byId("offer").hidden = !reason;
  byId("actions").hidden = Boolean(reason);
}

export const hideOffer = () => showOffer(null, null);

export function showRulesOffer() {
  const { state, now } = shown;
  showOffer(`${capital(now.draw_offer)}. If you play on, the counts start again.`, (isAccepted) => {
    const draw = isAccepted ? "accepted" : "declined";
    go({ game: { ...state.game, draw } }, { replace: true });
  });
}

/** Offer a draw to the friend or the engine. */
export async function offerDraw(signal) {
  const { state, now } = shown;
  const agree = () => endGame(null, "agreement");
  if (state.opponent === "friend") {
    const question = `${does(playerName(now.to_move), "offer")} a draw.`;
    return showOffer(question, (isAccepted) => (isAccepted ? agree() : hideOffer()));
  }
  fill(byId("advice"), "The engine considers the offer…");
  if (await acceptsDraw(state.opponent, opponentOf(state.side), signal)) agree();
  else fill(byId("advice"), "The engine declines the draw, and plays on.");
}
