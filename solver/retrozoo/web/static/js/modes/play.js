// Play: against the engine or a friend, with the values hidden.

import { Latest } from "../api.js";
import { SLIDE_MS, pick } from "../board/board.js";
import { byId, enable, fill, html, onClick, segments } from "../dom.js";
import { bestMove, describeChoice, prepareEngine } from "../engine.js";
import { explain, explainIn } from "../notices.js";
import { showGame } from "../scene.js";
import { opener, showScore } from "../score.js";
import { showEnding, showStatus } from "../status.js";
import { begin, catalogue, go, isSettled, play, shown } from "../store.js";
import { SIDES, capital, moverAt, playerName } from "../words.js";

const PAUSE_MS = 2 * SLIDE_MS; // the person's piece lands before the engine's moves
const OPPONENTS = {
  easy: "Sees little beyond its next move.",
  medium: "Looks a few moves ahead.",
  hard: "Plays perfectly wherever a table reaches.",
  friend: "Two people take turns at this board.",
};

const thinking = new Latest();
let pause;

const isEngine = (side) => shown.state.opponent !== "friend" && side !== shown.state.side;

onClick("new-game", () => begin(shown.game.name));
onClick("review-game", () => go({ mode: "review" }));
onClick("hint", hint);
onClick("take-back", () => {
  const ply = lastOwnPly();
  go({ moves: shown.state.moves.slice(0, ply), ply, draw: null });
});
byId("offer").addEventListener("submit", ({ submitter }) =>
  go({ draw: submitter.value }, { replace: true }),
);
byId("offer").addEventListener("cancel", () => go({ draw: "declined" }, { replace: true }));

/** A person who sits down at an unfinished game takes the side that is to move. */
export const entry = () => (shown.now.ending ? {} : { side: shown.now.to_move });

export function show() {
  const { state, now } = shown;
  const atEnd = state.ply === state.moves.length;
  const waiting = isEngine(now.to_move);
  showGame({ movable: !waiting });
  showScore();
  showControls();
  enable("hint", !now.ending && !waiting);
  if (state.opponent !== "friend") prepareEngine();
  if (now.ending) {
    showEnding();
  } else if (atEnd && now.draw_offer) {
    showStatus({ outcome: "draw" }, "A draw is on offer", `${capital(now.draw_offer)}.`);
    fill(
      byId("offer-reason"),
      `${capital(now.draw_offer)}. If you play on, the counts start again.`,
    );
    byId("offer").showModal();
  } else if (!waiting) {
    const turn =
      state.opponent === "friend" ? `${playerName(state, now.to_move)} to move` : "Your move";
    showStatus(now.to_move, turn, news());
  } else if (atEnd) {
    showStatus(now.to_move, "The engine is thinking…", news());
    pause = setTimeout(() => thinking.run(reply, showFailure), PAUSE_MS);
  } else {
    showStatus(now.to_move, "Looking back", "Step to the end to go on with the game.");
  }
}

export function leave() {
  clearTimeout(pause);
  thinking.cancel();
  byId("offer").close();
}

function news() {
  const { state, game, now } = shown;
  if (now.threatened)
    return `The ${game.terrain[now.threatened] ?? "lion"} on ${now.threatened} is in danger.`;
  return state.ply ? `The last move was ${now.moves[state.ply - 1].san}.` : "The game begins.";
}

function showControls() {
  const { opponent, side, moves } = shown.state;
  const labelled = (names) => names.map((name) => [name, capital(name)]);
  segments(byId("opponents"), labelled([...catalogue.levels, "friend"]), opponent, (chosen) =>
    go({ opponent: chosen }, { replace: true }),
  );
  fill(byId("opponent-note"), OPPONENTS[opponent]);
  segments(byId("sides"), labelled(SIDES), side, (chosen) => go({ side: chosen, view: chosen }));
  byId("side-choice").hidden = opponent === "friend";
  enable("take-back", lastOwnPly() >= 0);
  enable("review-game", moves.length > 0);
  fill(byId("advice"));
}

/** The ply of a person's latest move on the board, or a negative number. */
function lastOwnPly() {
  const last = shown.state.ply - 1;
  return isEngine(moverAt(last, opener())) ? last - 1 : last;
}

/** The reply joins the person's move in the browser's history, so that Back undoes both. */
async function reply(signal) {
  const { move, notes } = await bestMove(shown.state.opponent, signal);
  if (isSettled() && (await play([move], { replace: true }))) fill(byId("advice"), notes.join(" "));
}

function showFailure(refusal) {
  const again = html(
    "button",
    { class: "small", onclick: () => go({}, { replace: true }) },
    "Try again",
  );
  showStatus(shown.now.to_move, "The engine could not move", again, explain(refusal));
}

function hint() {
  pick(null);
  fill(byId("advice"), "Thinking…");
  thinking.run(async (signal) => {
    const choice = await bestMove("hard", signal);
    fill(byId("advice"), `Try ${choice.san}. ${describeChoice(choice)}`);
    showGame({ arrows: [{ move: choice.move }] });
  }, explainIn("advice"));
}
