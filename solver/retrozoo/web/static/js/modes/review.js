// Review: the game on the board, with its mistakes marked.

import { Latest, ask } from "../api.js";
import { byId, fill, html } from "../dom.js";
import { explain, showTrouble } from "../notices.js";
import { describeMistake, isMistake, markOf, showFindings } from "../review/findings.js";
import "../review/record-form.js";
import { bestArrows, showGame } from "../scene.js";
import { showScore } from "../score.js";
import { showVerdict } from "../status.js";
import { go, shown } from "../store.js";

const [reviewing, saving] = [new Latest(), new Latest()];
let known = { game: null }; // the latest game asked about, with its `review` once that has come
const mainLines = new Map(); // for each variation that the user tried, the state that it left

const identify = ({ position, rules, moves }) => [position, rules, moves].join();

export function show() {
  const { state } = shown;
  if (known.game !== identify(state)) request(state);
  draw();
}

export function leave() {
  if (shown.state.mode === "review") return;
  reviewing.cancel();
  known = { game: null };
  mainLines.clear();
  byId("findings").ariaBusy = false;
}

/** Remember the game that a move on the board is about to replace. */
function beforeMove(move) {
  const { state } = shown;
  const { moves, ply } = state;
  const strays = ply < moves.length && moves[ply] !== move;
  const mainLine = mainLines.get(identify(state)) ?? (strays && state);
  if (mainLine)
    mainLines.set(identify({ ...state, moves: [...moves.slice(0, ply), move] }), mainLine);
}

function request(state) {
  known = { game: identify(state) };
  reviewing.cancel();
  if (!state.moves.length) return;
  const arrive = (answer) => {
    Object.assign(known, answer);
    draw();
  };
  reviewing.run(
    async (signal) => arrive({ review: (await post(state, "json", signal))[0] }),
    (refusal) => arrive({ refusal }),
  );
}

function post({ position, rules, moves, first, second }, format, signal) {
  const tag = (name, value) =>
    `[${name} "${(value || "?").replace(/["\\]/g, "\\$&").replace(/\s/g, " ")}"]`;
  const body = [tag("White", first), tag("Black", second), moves.join(" ")].join("\n");
  return ask("review", { start: position, rules, format }, { method: "POST", body, signal });
}

function draw() {
  const { state, now, probe } = shown;
  const { review, refusal } = known;
  const next = review?.moves[state.ply];
  const played = isMistake(next) ? [{ move: next.move, style: `played ${next.mark}` }] : [];
  showGame({ arrows: [...played, ...(now.ending ? [] : bestArrows(probe))], beforeMove });
  showVerdict();
  showScore((ply) => markOf(review?.moves[ply]));
  const mainLine = mainLines.get(identify(state));
  const back = mainLine && html("button", { onclick: () => go(mainLine) }, "Return to the game");
  const isAwaited = state.moves.length > 0 && !review && !refusal;
  byId("findings").ariaBusy = isAwaited;
  if (review)
    showFindings(review, { save, back, remark: isMistake(next) && describeMistake(next) });
  else fill(byId("findings"), back, refusal && explain(refusal), isAwaited && "Reviewing…");
}

function save() {
  saving.run(async (signal) => {
    const file = new Blob([await post(shown.state, "pgn", signal)], { type: "text/plain" });
    const link = html("a", { href: URL.createObjectURL(file), download: `${shown.game.name}.pgn` });
    link.click();
    URL.revokeObjectURL(link.href);
  }, showTrouble);
}
