// Play: against the engine or a friend, with the values hidden.
//
// Its state also has this game's `players`, {opponent, side}, and `offer`, the side whose draw
// offer awaits a friend's answer. The page's settings have the players of the next game.

import { Task, sleep } from "../api.js";
import { SLIDE_MS, pick } from "../board/board.js";
import { byId, enable, fill, onClick, segments, smallButton } from "../dom.js";
import { acceptsDraw, bestMove, describeChoice, prepareEngine } from "../engine.js";
import { asMainLine, atEndOf, startOf, withLastMove, withResult, withoutResult } from "../game.js";
import { errorBox, reveal, showErrorIn } from "../notices.js";
import { showGame } from "../scene.js";
import { showScore } from "../score.js";
import {
  clockNote,
  describeThreat,
  endingHere,
  playerName,
  showEnding,
  showStatus,
} from "../status.js";
import { isSettled, openGame, shown, switchMode, update } from "../store.js";
import { SIDES, capital, conjugate, moveInWords, opponentOf, turnAt } from "../words.js";

const PAUSE_MS = 2 * SLIDE_MS; // the person's piece lands before the engine's moves
const OPPONENTS = {
  easy: "Sees little beyond its next move.",
  medium: "Looks a few moves ahead.",
  hard: "Plays perfectly wherever a table reaches, and searches deeply elsewhere.",
  friend: "Two people take turns at this board.",
};

const thinking = new Task();
const advise = (work) => thinking.run(work, showErrorIn("advice"));

onClick("new-game", () => {
  const start = startOf(shown.state.game, shown.board.position);
  openGame("play", start, {}, shown.ending ? { undo: null } : {});
});
onClick("review-game", () =>
  openGame("review", shown.state.game, { view: shown.state.view, isUntouched: true }),
);
onClick("hint", () => advise(hint));
onClick("take-back", takeBack);
onClick("offer-draw", () => advise(offerDraw));
onClick("accept-draw", () => answerOffer(true));
onClick("decline-draw", () => answerOffer(false));
onClick("resign", () => endGame(opponentOf(person()), "resignation"));

const isFriendly = () => shown.state.players.opponent === "friend";

/** The side for which the buttons act. */
const person = () => (isFriendly() ? shown.now.to_move : shown.state.players.side);

const isEngine = (side) => !isFriendly() && side !== shown.state.players.side;

/** Whether the board shows the last move of a game that goes on. */
const isLive = () => shown.isAtEnd && !shown.ending;

export function show() {
  const { state, now } = shown;
  const isEnginesTurn = isEngine(now.to_move);
  const isOffered = isLive() && Boolean(now.draw_offer || (isFriendly() && state.offer));
  showGame({ movable: !isEnginesTurn && !endingHere(), onMove: playMove });
  showScore();
  showControls(isEnginesTurn, isOffered);
  if (!isFriendly()) prepareEngine();
  if (endingHere()) {
    showEnding();
  } else if (isOffered) {
    showOffer();
  } else if (!isEnginesTurn) {
    const turn = isFriendly() ? `${playerName(now.to_move)} to move` : "Your move";
    showStatus(now.to_move, turn, describeThreat() || describeLastMove(), clockNote());
  } else if (isLive()) {
    think();
  } else {
    showStatus(now.to_move, "The engine's turn", smallButton("Play on from here", think));
  }
}

export const stop = () => thinking.cancel();

function describeLastMove() {
  const { state, board, now } = shown;
  if (!isLive()) return "If you move, the game goes on from here.";
  const last = now.moves[state.ply - 1];
  return last ? `Last move: ${moveInWords(board, last)} (${last.san}).` : "The game begins.";
}

function showControls(isEnginesTurn, isOffered) {
  const { opponent, side } = shown.page.settings;
  const { game, players } = shown.state;
  const isForLater = opponent !== players.opponent || (side !== players.side && !isFriendly());
  const choose = (name) => (value) => choosePlayers({ [name]: value });
  segments(byId("opponents"), Object.keys(OPPONENTS), opponent, choose("opponent"));
  segments(byId("sides"), SIDES, side, choose("side"));
  fill(byId("opponent-note"), isForLater && "For the next game. ", OPPONENTS[opponent]);
  fill(byId("resign"), isFriendly() ? conjugate(playerName(person()), "resign") : "Resign");
  fill(byId("advice"));
  byId("side-choice").hidden = opponent === "friend";
  byId("offer").hidden = !isOffered;
  byId("actions").hidden = isOffered;
  byId("play").classList.toggle("over", Boolean(endingHere()));
  enable("hint", !endingHere() && !isEnginesTurn);
  enable("take-back", plyAfterTakingBack() >= 0);
  enable("offer-draw", isLive() && !isEnginesTurn);
  enable("resign", isLive());
  enable("review-game", game.moves.length > 0);
}

/** A choice of players is for the next game, which begins at once if no person has moved yet. */
function choosePlayers(choice) {
  const { state, now, ending, page } = shown;
  const settings = { ...page.settings, ...choice };
  const enginesOpening = isEngine(turnAt(now.start, 0).mover) ? 1 : 0;
  const hasBegun = ending || !isSettled() || state.game.moves.length > enginesOpening;
  if (hasBegun) switchMode("play", { settings });
  else openGame("play", startOf(state.game), {}, { others: { settings }, undo: null });
}

/**
 * Make a move, which becomes the game's last. Any moves that it replaces become a variation. The
 * engine's reply has `replace`, so that the browser's Back takes back the person's move with it.
 */
function playMove(move, options) {
  const { game, moves, ply } = shown.state;
  const next = withLastMove(asMainLine(game, moves), ply, move);
  return update({ ...atEndOf(next), offer: null }, options);
}

function think() {
  const { state, now } = shown;
  const onError = (error) => {
    error.retry ??= think;
    showStatus(now.to_move, "The engine could not move", null, errorBox(error));
  };
  const reply = async (signal) => {
    showStatus(now.to_move, "The engine is thinking…", isLive() && describeLastMove(), clockNote());
    await sleep(PAUSE_MS, signal);
    const choice = await bestMove(state.players.opponent, signal);
    // Another change is loading. If it is shown it aborts this task, and if not, the move stands.
    while (!isSettled()) await sleep(PAUSE_MS, signal);
    if (await playMove(choice, { replace: isLive(), onError }))
      fill(byId("advice"), choice.notes.join(" "));
  };
  thinking.run(reply, onError);
}

async function hint(signal) {
  pick(null);
  fill(byId("advice"), "Thinking…");
  const choice = await bestMove("hard", signal);
  const words = moveInWords(shown.board, choice);
  reveal("advice", `Try ${words} (${choice.san}). ${describeChoice(choice)}`);
  showGame({ arrows: [{ move: choice.move }], onMove: playMove });
}

/**
 * How many moves remain if the person's last is taken back; negative if none can be. After a
 * resignation or an agreed draw all of them remain, and only the result is taken back.
 */
function plyAfterTakingBack() {
  const { state, now, isAtEnd } = shown;
  if (!isAtEnd) return -1;
  if (state.game.result) return state.ply;
  const last = state.ply - 1;
  return last >= 0 && isEngine(turnAt(now.start, last).mover) ? last - 1 : last;
}

function takeBack() {
  const { game } = shown.state;
  const shorter = withoutResult({ ...game, moves: game.moves.slice(0, plyAfterTakingBack()) });
  update({ ...atEndOf(shorter), offer: null });
}

const endGame = (winner, termination) =>
  update({ game: withResult(shown.state.game, winner, termination), offer: null });

async function offerDraw(signal) {
  if (isFriendly()) return update({ offer: person() });
  const { opponent, side } = shown.state.players;
  fill(byId("advice"), "The engine considers the offer…");
  if (await acceptsDraw(opponent, opponentOf(side), signal)) endGame(null, "agreement");
  else reveal("advice", "The engine declines the draw, and plays on.");
}

/** The offer is the rules' own, or else a friend's. */
function showOffer() {
  const { state, now } = shown;
  const reason = now.draw_offer
    ? `${capital(now.draw_offer)}. If you play on, the counts start again.`
    : `${conjugate(playerName(state.offer), "offer")} a draw.`;
  showStatus({ outcome: "draw" }, "A draw is on offer", reason);
  byId("offer").scrollIntoView({ block: "nearest" });
}

function answerOffer(isAccepted) {
  const { state, now } = shown;
  const draw = isAccepted ? "accepted" : "declined";
  if (now.draw_offer) update({ game: { ...state.game, draw }, offer: null }, { replace: true });
  else if (isAccepted) endGame(null, "agreement");
  else update({ offer: null });
}
