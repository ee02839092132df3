// Review: the game on the board, with its mistakes marked.

import { byId, fill, html, quiet } from "../dom.js";
import { goToMainPly } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { explainWithBuild } from "../missing-tables.js";
import { leaveFile, onOpen, showFile } from "../review/files.js";
import { showFindings } from "../review/findings.js";
import { describeMistake, isMistake, judgementOf, markOf } from "../review/judgements.js";
import { forget, judge, known } from "../review/judging.js";
import { decidingMove } from "../review/summary.js";
import { bestArrows, showGame } from "../scene.js";
import { commentOn, entryOnBoard, showScore } from "../score.js";
import { describeResult, showVerdict } from "../status.js";
import { go, isSettled, shown } from "../store.js";

// A game opens at the move that decided it. That is known only when its review comes, so the jump
// is made only if the page still shows the state in which the game was opened.
let isOpening = false;
let openedState = null;

onOpen(() => (isOpening = true));

export function reviewGame() {
  isOpening = true;
  go({ mode: "review" });
}

export function show() {
  if (isOpening) [openedState, isOpening] = [shown.state, false];
  showFile();
  judge(shown.state.game, () => shown.state.mode === "review" && showReview());
  showReview();
}

export function leave() {
  leaveFile();
  if (shown.state.mode !== "review" && (known.awaits || known.refusal)) forget();
  byId("findings").setAttribute("aria-busy", false);
}

function showReview() {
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
  fill(
    byId("remark"),
    isMistake(next) && html("p", {}, describeMistake(next)),
    commentOn(entryOnBoard() ?? state.game, "p"),
  );
  fill(byId("review-result"), describeResult());
  const isInStatus = refusal?.command && refusal.command === shown.refusal?.command;
  fill(
    byId("review-state"),
    awaits && !review && "Reviewing…",
    refusal &&
      (isInStatus
        ? quiet("The review needs the missing table.")
        : explainWithBuild(refusal, startOf(state.game))),
  );
  const decider = review && decidingMove(review);
  if (decider && openedState === state && isSettled()) goToMainPly(decider.ply - 1);
}

function arrowsFor(next, probe) {
  if (!isMistake(next)) return bestArrows(probe);
  const { mark, best, isExact } = judgementOf(next);
  const better = { move: best.move, style: isExact ? next.before : null };
  return [{ move: next.move, style: `played ${mark}` }, better];
}
