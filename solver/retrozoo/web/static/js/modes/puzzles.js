// Puzzles: find the winning moves. They leave the game of the other modes as it is.
//
// A child should need no help: few words, no notation, and a wrong move that takes itself back.

import { CHOICES } from "../address.js";
import { Latest, ask, pause } from "../api.js";
import { NO_PIECES } from "../board/places.js";
import { byId, enable, fill, html, onClick, segments } from "../dom.js";
import { begin } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { isSameKind } from "../game/lookup.js";
import { explainWithBuild } from "../missing-tables.js";
import { keep, recall } from "../preferences.js";
import { goalInWords, hintFor, whyNot } from "../puzzles/coach.js";
import { showPosition } from "../scene.js";
import { showStatus } from "../status.js";
import { amend, catalogue, go, shown } from "../store.js";
import { SIDES, YOU, count } from "../words.js";

const [REPLY_MS, LOOK_MS] = [600, 1400];
const SEEDS = 2 ** 31;
const JUNGLE_PIECES = 3; // of the tables to build, if there are none to take puzzles from

const working = new Latest();
let solver = null; // the child's side
let turn = null; // {moves, now, probe, hints}, while it is the child's
let asked = 0; // how many puzzles this page has asked for
let solved = Number(recall("puzzles")) || 0;

onClick("puzzle-hint", () => awaitMove({ ...turn, hints: turn.hints + 1 }));
onClick("puzzle-next", () => go({ puzzle: null }));
onClick("puzzle-explore", () => begin(start(), { mode: "explore", view: solver }));

const start = () => startOf(shown.state.game, shown.state.puzzle);

export function show() {
  const { state, board } = shown;
  segments(byId("goals"), CHOICES.goal, state.goal, (goal) => go({ goal, puzzle: null }));
  setStage("waiting");
  showBoard(NO_PIECES, []);
  if (board.has_tables) return run(open);
  const [{ position, title }] = catalogue.boards;
  const onclick = () => begin({ position });
  const other = html("button", { class: "primary", onclick }, `${title} puzzles`);
  showStatus("first", `${board.title} has no puzzles`, null, other);
}

export function leave() {
  working.cancel();
  turn = null;
}

function run(work) {
  const { state, board } = shown;
  const subject = state.puzzle
    ? start()
    : { ...startOf(state.game, board.position), pieces: board.has_hands ? null : JUNGLE_PIECES };
  working.run(work, (refusal) => {
    const headline = shown.state.puzzle ? "The puzzle cannot go on" : "No puzzle yet";
    showStatus(solver ?? "first", headline, null, explainWithBuild(refusal, subject));
  });
}

async function open(signal) {
  const { state, board } = shown;
  showStatus("first", "Looking for a puzzle…", !asked && "The first one can take a while.");
  if (!state.puzzle) {
    const seed = state.seed ? Number(state.seed) + asked : Math.floor(Math.random() * SEEDS);
    asked++;
    const question = { ...startOf(state.game, board.position), plies: 2 * state.goal - 1, seed };
    amend({ puzzle: (await ask("puzzle", question, { signal })).position });
  }
  const first = await turnAfter([], signal);
  solver = first.now.to_move;
  const reject = (why) => showStatus(solver, "This is no puzzle", `${why} Take the next.`);
  if (!isSameKind(first.now, shown.now)) reject(`It is no position of ${board.title}.`);
  else if (first.probe.outcome !== "win" || first.now.ending) reject("The mover cannot win it.");
  else awaitMove(first);
}

async function turnAfter(moves, signal) {
  const now = await ask("game", { ...start(), moves }, { signal });
  const probe = await ask("probe", { ...start(), position: now.position }, { signal });
  return { moves, now, probe, hints: 0 };
}

function awaitMove(next, remark = null) {
  const { moves, now, probe, hints } = (turn = next);
  const hint = hints > 0 && hintFor(shown.board, now, probe.moves[0], hints);
  showBoard(now, moves, { moves: now.legal_moves, arrows: hint.arrows ?? [], pointed: hint.place });
  const left = count(Math.ceil(probe.plies / 2), "move");
  const headline = moves.length ? `Good! Now win in ${left}` : `Win in ${left}`;
  showStatus(solver, headline, hint.words ?? remark ?? goalInWords(shown.board, now));
  setStage("thinking");
}

/**
 * Judge the child's move. A wrong one is shown for a moment, with the reply that punishes it, and
 * then taken back. A right one is answered by the longest defence.
 */
function attempt({ move }) {
  const before = turn;
  const value = before.probe.moves.find((each) => each.move === move);
  turn = null;
  showBoard(before.now, before.moves);
  setStage("waiting");
  run(async (signal) => {
    const after = await turnAfter([...before.moves, move], signal);
    const answer = after.probe.moves[0]?.move;
    if (!value.best) {
      const isPunished = value.outcome !== "win" && answer;
      const arrows = isPunished ? [{ move: answer, style: "loss" }] : [];
      showBoard(after.now, after.moves, { arrows });
      showStatus({ outcome: "loss", text: "✗" }, "Not that one", whyNot(value));
      await pause(LOOK_MS, signal);
      return awaitMove(before, `${whyNot(value)} Try again!`);
    }
    showBoard(after.now, after.moves);
    if (after.now.ending) return celebrate();
    showStatus({ outcome: "win", text: "✓" }, "Yes!");
    await pause(REPLY_MS, signal);
    const next = await turnAfter([...after.moves, answer], signal);
    if (!next.now.ending) return awaitMove(next, "It is your move again.");
    showBoard(next.now, next.moves);
    celebrate();
  });
}

function celebrate() {
  keep("puzzles", ++solved);
  const tally = `You have solved ${count(solved, "puzzle")}.`;
  showStatus({ outcome: "win", text: "★" }, "You did it!", tally);
  setStage("solved");
}

function showBoard(now, played, options = {}) {
  const view = solver ?? "first";
  const names = SIDES.map((side) => (side === view ? YOU : "Opponent"));
  showPosition({ now, played, moves: [], onMove: attempt, view, names, arrows: [], ...options });
}

function setStage(stage) {
  enable("puzzle-hint", stage === "thinking");
  enable("puzzle-next", shown.board.has_tables);
  enable("puzzle-explore", shown.state.puzzle);
  byId("puzzle-next").classList.toggle("primary", stage === "solved");
  fill(byId("stars"), solved > 0 && `★ ${solved}`);
}
