// Review: the game on the board, with its mistakes marked.

import { byId, fill, html, quiet } from "../dom.js";
import { goToMainPly } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { leaveFile, onOpen, showFile } from "../review/files.js";
import { showFindings } from "../review/findings.js";
import { describeMistake, isMistake, judgementOf, markOf } from "../review/judgements.js";
import { forget, judge, known } from "../review/judging.js";
import { turningPoint } from "../review/summary.js";
import { bestArrows, showGame } from "../scene.js";
import { commentsOf, currentEntry, showScore } from "../score.js";
import { describeResult, showVerdict } from "../status.js";
import { go, isSettled, shown } from "../store.js";
import { explainOrOffer } from "../tables.js";

// A game opens where it was decided, unless the user has moved on before the review has come.
let isOpening = false;
let openedAt = null; // the state

onOpen(() => (isOpening = true));

export function reviewGame() {
  isOpening = true;
  go({ mode: "review" });
}

export function show() {
  if (isOpening) [openedAt, isOpening] = [shown.state, false];
  showFile();
  judge(shown.state.game, () => shown.state.mode === "review" && draw());
  draw();
}

export function leave() {
  leaveFile();
  if (shown.state.mode !== "review" && (known.awaits || known.refusal)) forget();
  byId("findings").setAttribute("aria-busy", false);
}

function draw() {
  const { state, now, probe, isMain } = shown;
  const { review, refusal, awaits } = known;
  const next = isMain ? review?.moves[state.ply] : null;
  showGame({ arrows: now.ending ? [] : arrowsFor(next, probe) });
  showVerdict();
  showScore((ply) => markOf(review?.moves[ply]));
  const hasMoves = state.game.moves.length > 0;
  byId("review").classList.toggle("empty", !hasMoves && !state.file);
  byId("judged").hidden = !hasMoves;
  byId("findings").setAttribute("aria-busy", Boolean(awaits));
  showFindings(review, awaits === "search");
  const said = commentsOf(currentEntry() ?? state.game).join(" · ");
  fill(
    byId("remark"),
    isMistake(next) && html("p", {}, describeMistake(next)),
    said && html("p", { class: "comment" }, said),
  );
  fill(
    byId("review-result"),
    describeResult(),
    state.game.notes?.map((note) => quiet(note)),
  );
  const isTold = refusal?.command && refusal.command === shown.refusal?.command; // by the status
  fill(
    byId("review-state"),
    awaits && !review && "Reviewing…",
    refusal &&
      (isTold
        ? quiet("The review needs the missing table.")
        : explainOrOffer(refusal, startOf(state.game))),
  );
  const turn = review && turningPoint(review);
  if (turn && openedAt === state && isSettled()) goToMainPly(turn.ply - 1);
}

function arrowsFor(next, probe) {
  if (!isMistake(next)) return bestArrows(probe);
  const { mark, best, isExact } = judgementOf(next);
  const better = { move: best.move, style: isExact ? next.before : null };
  return [{ move: next.move, style: `played ${mark}` }, better];
}
