// Puzzles: find the winning moves.
//
// A child should need no help: few words, no notation, and a wrong move that takes itself back.
// The state's game only gives the board and the rules. `puzzle` is the FEN to solve, and `progress`
// has the moves that are settled so far.

import { CHOICES } from "../address.js";
import { Task, request, sleep } from "../api.js";
import { pick } from "../board/board.js";
import { NO_PIECES, moveEnds, pieceAt } from "../board/locations.js";
import { kindOf } from "../board/pieces.js";
import {
  byId,
  enable,
  fill,
  html,
  loadPreference,
  onClick,
  savePreference,
  segments,
} from "../dom.js";
import { startOf } from "../game.js";
import { isSameVariant, probePosition } from "../lookup.js";
import { errorOrBuildPanel } from "../missing-tables.js";
import { showPosition } from "../scene.js";
import { showStatus } from "../status.js";
import { catalogue, openGame, recordChange, shown, update } from "../store.js";
import { SIDES, YOU, count } from "../words.js";

const [REPLY_MS, MISTAKE_MS] = [600, 1400];
const SEEDS = 2 ** 31;
const JUNGLE_PIECES = 3; // of the tables to build, if there are none to take puzzles from
const WHY_WRONG = {
  win: "That wins too, but there is a quicker way.",
  draw: "Then nobody can win.",
  loss: "Then the other side can win.",
};

const working = new Task();
const solved = new Set(); // the FENs of the puzzles that have earned a star
let solver = "first"; // the child's side
let turn = null; // {moves, now, probe, hints}, while it is the child's
let requested = 0; // how many puzzles this page has asked for

onClick("puzzle-hint", () => {
  pick(null);
  awaitMove({ ...turn, hints: turn.hints + 1 });
});
onClick("puzzle-next", nextPuzzle);
onClick("puzzle-explore", () => openGame("explore", start(), { view: solver }));
addEventListener("storage", showStars); // another tab has solved one

const start = () => startOf(shown.state.game, shown.state.puzzle);

function nextPuzzle(settings) {
  update({ puzzle: null, progress: null }, { settings });
}

export function show() {
  const { board, page } = shown;
  segments(byId("goals"), CHOICES.goal, page.settings.goal, (goal) => nextPuzzle({ goal }));
  setStage("waiting");
  showBoard(NO_PIECES, []);
  if (board.has_tables) return run(open);
  const [{ position, title }] = catalogue.boards;
  const onclick = () => openGame("puzzles", { position });
  const other = html("button", { class: "primary", onclick }, `${title} puzzles`);
  showStatus("first", `${board.title} has no puzzles`, null, other);
}

export function stop() {
  working.cancel();
  turn = null;
}

function run(work) {
  const { state, board } = shown;
  const query = state.puzzle
    ? start()
    : { ...startOf(state.game, board.position), pieces: board.has_hands ? null : JUNGLE_PIECES };
  working.run(work, (error) => {
    const headline = shown.state.puzzle ? "The puzzle cannot go on" : "No puzzle yet";
    showStatus(solver, headline, null, errorOrBuildPanel(error, query));
  });
}

async function open(signal) {
  const { state, board, page } = shown;
  showStatus("first", "Looking for a puzzle…", !requested && "The first one can take a while.");
  if (!state.puzzle) {
    const { seed: base, goal } = page.settings;
    const seed = base ? Number(base) + requested : Math.floor(Math.random() * SEEDS);
    requested++;
    const query = { ...startOf(state.game, board.position), plies: 2 * goal - 1, seed };
    recordChange({ puzzle: (await request("puzzle", query, { signal })).position });
  }
  const first = await turnAfter([], signal);
  const best = first.probe.moves[0];
  solver = first.now.to_move;
  const reject = (why) => showStatus(solver, "This is no puzzle", `${why} Take the next.`);
  if (!isSameVariant(first.now, shown.now)) reject(`It is no position of ${board.title}.`);
  else if (best?.outcome !== "win") reject("The mover cannot win it.");
  else if (best.plies == null) reject("The tables do not tell how long its win takes.");
  else goOn(state.progress ? await turnAfter(state.progress, signal) : first);
}

async function turnAfter(moves, signal) {
  const now = await request("game", { ...start(), moves }, { signal });
  const probe = await probePosition({ ...start(), position: now.position }, signal);
  return { moves, now, probe, hints: 0 };
}

/** Wait for the child's next move, or celebrate. */
function goOn(next) {
  recordChange({ progress: next.moves });
  if (!next.now.ending) return awaitMove(next, next.moves.length ? "It is your move again." : null);
  showBoard(next.now, next.moves);
  const tally = `You have solved ${count(countStars(next.now.start), "puzzle")}.`;
  showStatus({ outcome: "win", text: "★" }, "You did it!", tally);
  setStage("solved");
}

function awaitMove(next, remark = null) {
  const { moves, now, probe, hints } = (turn = next);
  const { arrows = [], pointed, words } = hints > 0 ? hintFor(turn) : {};
  showBoard(now, moves, { moves: now.legal_moves, arrows, pointed });
  const left = count(Math.ceil(probe.moves[0].plies / 2), "move");
  const headline = moves.length ? `Good! Now win in ${left}` : `Win in ${left}`;
  showStatus(solver, headline, words ?? remark ?? describeGoal(now));
  setStage("thinking");
}

function describeGoal({ to_move, rules }) {
  const byTry = rules.includes("no-try") ? "" : ", or walk yours safely to the top row";
  const aim = shown.board.has_hands
    ? `Catch the other lion${byTry}.`
    : "Get into the den at the top, or catch all the others.";
  return `You are ${to_move === "first" ? "white" : "blue"}. ${aim}`;
}

/** The first hint points at the piece, and the second shows its move. */
function hintFor({ now, probe, hints }) {
  const { move } = probe.moves[0];
  const { from: pointed } = moveEnds(move, now.to_move);
  const { name } = kindOf(shown.board, pieceAt(now.pieces, pointed));
  const isHeld = !(pointed in now.pieces);
  if (hints === 1)
    return { pointed, words: `Use the glowing ${name}${isHeld ? " under the board" : ""}.` };
  const words = isHeld ? `Put the ${name} in the ring.` : `Move the ${name} along the arrow.`;
  return { pointed, words, arrows: [{ move }] };
}

/**
 * Judge the child's move. A wrong one is shown for a moment, with the reply that punishes it, and
 * then taken back. A right one is answered by the longest defence.
 */
function attempt({ move }) {
  const before = turn;
  const { best, outcome } = before.probe.moves.find((each) => each.move === move);
  turn = null;
  showBoard(before.now, before.moves);
  setStage("waiting");
  run(async (signal) => {
    const after = await turnAfter([...before.moves, move], signal);
    const reply = after.probe.moves[0]?.move;
    const arrows = outcome !== "win" && reply ? [{ move: reply, style: "loss" }] : [];
    showBoard(after.now, after.moves, { arrows });
    if (!best) {
      showStatus({ outcome: "loss", text: "✗" }, "Not that one", WHY_WRONG[outcome]);
      await sleep(MISTAKE_MS, signal);
      return awaitMove(before, `${WHY_WRONG[outcome]} Try again!`);
    }
    if (after.now.ending) return goOn(after);
    showStatus({ outcome: "win", text: "✓" }, "Yes!");
    await sleep(REPLY_MS, signal);
    goOn(await turnAfter([...after.moves, reply], signal));
  });
}

/**
 * Return the number of stars, after giving one for a puzzle that is newly solved. The browser's
 * list and count are read each time, since another tab may have added to them.
 */
function countStars(fen = null) {
  for (const each of loadPreference("solved")?.split("\n") ?? []) solved.add(each);
  const stars = Math.max(Number(loadPreference("puzzles")) || 0, solved.size);
  if (!fen || solved.has(fen)) return stars;
  savePreference("solved", [...solved.add(fen)].join("\n"));
  savePreference("puzzles", stars + 1);
  return stars + 1;
}

function showStars() {
  fill(byId("stars"), countStars() > 0 && `★ ${countStars()}`);
}

function showBoard(now, played, options = {}) {
  const names = SIDES.map((side) => (side === solver ? YOU : "Opponent"));
  const scene = { now, played, moves: [], onMove: attempt, view: solver, names, arrows: [] };
  showPosition({ ...scene, ...options });
}

function setStage(stage) {
  enable("puzzle-hint", stage === "thinking");
  enable("puzzle-next", shown.board.has_tables);
  enable("puzzle-explore", shown.state.puzzle);
  byId("puzzle-next").classList.toggle("primary", stage === "solved");
  showStars();
}
