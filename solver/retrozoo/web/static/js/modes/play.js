// Play: against the engine or a friend, with the values hidden.

import { CHOICES } from "../address.js";
import { Latest, pause } from "../api.js";
import { SLIDE_MS, pick } from "../board/board.js";
import { byId, enable, fill, onClick, segments, smallButton } from "../dom.js";
import { bestMove, describeChoice, prepareEngine } from "../engine.js";
import { atEndOf, begin } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { personIn } from "../game/players.js";
import { explain, explainIn } from "../notices.js";
import {
  changePlayers,
  endGame,
  isEngine,
  isLive,
  playOn,
  plyAfterTakingBack,
  takeBack,
} from "../play/actions.js";
import { hideOffer, offerDraw, showRulesOffer } from "../play/offers.js";
import { showGame } from "../scene.js";
import { showScore } from "../score.js";
import { countNote, danger, endingHere, playerName, showEnding, showStatus } from "../status.js";
import { isSettled, shown } from "../store.js";
import { SIDES, moveInWords, opponentOf } from "../words.js";
import { reviewGame } from "./review.js";

const PAUSE_MS = 2 * SLIDE_MS; // the person's piece lands before the engine's moves
const OPPONENTS = {
  easy: "Sees little beyond its next move.",
  medium: "Looks a few moves ahead.",
  hard: "Plays perfectly wherever a table reaches, and searches deeply elsewhere.",
  friend: "Two people take turns at this board.",
};

const thinking = new Latest();
const advise = (work) => thinking.run(work, explainIn("advice"));

onClick("new-game", () => begin(startOf(shown.state.game, shown.board.position)));
onClick("review-game", reviewGame);
onClick("hint", () => advise(hint));
onClick("take-back", takeBack);
onClick("offer-draw", () => advise(offerDraw));
onClick("resign", () => {
  const { state, now } = shown;
  endGame(opponentOf(state.opponent === "friend" ? now.to_move : state.side), "resignation");
});

/** A game with the engine goes on from its end. In any other, the person takes the side to move. */
export function onEnter() {
  const { state, now, ending } = shown;
  const side = !state.file && personIn(state.game);
  if (side) return ending ? {} : { side, ...atEndOf(state.game) };
  return { side: now.to_move };
}

export function show() {
  const { state, now } = shown;
  const isEnginesTurn = isEngine(now.to_move);
  showGame({ movable: !isEnginesTurn && !endingHere(), onMove: playOn });
  showScore();
  showControls(isEnginesTurn);
  if (state.opponent !== "friend") prepareEngine();
  if (endingHere()) {
    showEnding();
  } else if (isLive() && now.draw_offer) {
    showStatus({ outcome: "draw" }, "A draw is on offer");
    showRulesOffer();
  } else if (!isEnginesTurn) {
    const turn = state.opponent === "friend" ? `${playerName(now.to_move)} to move` : "Your move";
    showStatus(now.to_move, turn, danger() || lastMoveNote(), countNote());
  } else if (isLive()) {
    think();
  } else {
    showStatus(now.to_move, "The engine's turn", smallButton("Play on from here", think));
  }
}

export function leave() {
  thinking.cancel();
  hideOffer();
}

function lastMoveNote() {
  const { state, board, now } = shown;
  if (!isLive()) return "If you move, the game goes on from here.";
  const last = now.moves[state.ply - 1];
  return last ? `Last move: ${moveInWords(board, last)} (${last.san}).` : "The game begins.";
}

function showControls(isEnginesTurn) {
  const { opponent, side, game } = shown.state;
  segments(byId("opponents"), CHOICES.opponent, opponent, (chosen) =>
    changePlayers({ opponent: chosen }),
  );
  fill(byId("opponent-note"), shown.ending && "For the next game. ", OPPONENTS[opponent]);
  segments(byId("sides"), SIDES, side, (chosen) => changePlayers({ side: chosen, view: chosen }));
  byId("side-choice").hidden = opponent === "friend";
  byId("play").classList.toggle("over", Boolean(endingHere()));
  enable("hint", !endingHere() && !isEnginesTurn);
  enable("take-back", plyAfterTakingBack() >= 0);
  enable("offer-draw", isLive() && !isEnginesTurn);
  enable("resign", isLive());
  enable("review-game", game.moves.length > 0);
  fill(byId("advice"));
}

function think() {
  const { state, now } = shown;
  const refused = (refusal) => {
    refusal.retry ??= think;
    showStatus(now.to_move, "The engine could not move", null, explain(refusal));
  };
  const reply = async (signal) => {
    showStatus(now.to_move, "The engine is thinking…", isLive() && lastMoveNote(), countNote());
    await pause(PAUSE_MS, signal);
    const choice = await bestMove(state.opponent, signal);
    // Another change is under way. If it is made it aborts this, and if not, the move stands.
    while (!isSettled()) await pause(PAUSE_MS, signal);
    if (await playOn(choice, { replace: true, refused }))
      fill(byId("advice"), choice.notes.join(" "));
  };
  thinking.run(reply, refused);
}

async function hint(signal) {
  pick(null);
  fill(byId("advice"), "Thinking…");
  const choice = await bestMove("hard", signal);
  const words = moveInWords(shown.board, choice);
  fill(byId("advice"), `Try ${words} (${choice.san}). ${describeChoice(choice)}`);
  showGame({ arrows: [{ move: choice.move }], onMove: playOn });
}
