// Review: the game on the board, with its mistakes marked.
//
// A game that was just opened has `isUntouched`. It jumps to its deciding move when that is known.

import { Task, postJson } from "../api.js";
import { byId, fill, html, muted } from "../dom.js";
import { startOf, writeGame } from "../game.js";
import { errorOrBuildPanel, onNewTables } from "../missing-tables.js";
import { decidingMove, showFindings } from "../review/findings.js";
import { describeMistake, isMistake, judgementOf, markOf } from "../review/judgements.js";
import { showFile } from "../review/records.js";
import { bestArrows, showGame } from "../scene.js";
import { commentOn, entryOnBoard, showScore } from "../score.js";
import { describeResult, showValue } from "../status.js";
import { goToMainPly, isSettled, shown } from "../store.js";
import { numberAt } from "../words.js";

const reviewing = new Task();
let latest = {}; // a game's `key`, its `review` or an `error`, and what it `awaits`

onNewTables(forget);

export function show() {
  showFile();
  requestReview(shown.state.game);
  showReview();
}

export function stop() {
  if (shown.mode !== "review" && (latest.awaits || latest.error)) forget();
  byId("findings").setAttribute("aria-busy", false);
}

function forget() {
  reviewing.cancel();
  latest = {};
}

/**
 * Get the review of a game's main line, unless it is the latest one.
 *
 * The first request is quick: it has the tables' values, and the estimates that were saved in the
 * record or that the server remembers. It fails if there are none. The second searches the rest.
 */
function requestReview(game) {
  const moves = game.moves.map(({ move, comments }) => ({ move, comments }));
  const key = JSON.stringify({ ...game, moves });
  if (latest.key === key) return;
  forget();
  latest = { key, awaits: moves.length ? "tables" : null };
  const receive = (changes) => {
    Object.assign(latest, { error: null, awaits: null }, changes);
    if (shown.mode === "review") showReview();
  };
  const work = async (signal) => {
    const get = (query) => postJson("sheet/review", writeGame(game), query, signal);
    const review = await get({ search: false }).catch((error) => {
      if (error.kind !== "missing_table") throw error;
    });
    if (review?.moves.every(judgementOf)) return receive({ review });
    receive({ review, awaits: "search" });
    receive({ review: await get({}) });
  };
  if (latest.awaits) reviewing.run(work, (error) => receive({ error }));
}

function showReview() {
  const { state, now, probe, probeError, isMain } = shown;
  const { review, error, awaits } = latest;
  const next = isMain ? review?.moves[state.ply] : null;
  showGame({ arrows: now.ending ? [] : arrowsFor(next, probe) });
  showValue();
  showScore((ply) => markOf(review?.moves[ply]));
  const hasMoves = state.game.moves.length > 0;
  byId("review").classList.toggle("empty", !hasMoves && !state.file);
  byId("judged").hidden = !hasMoves;
  byId("findings").setAttribute("aria-busy", Boolean(awaits));
  showFindings(review, awaits === "search");
  fill(byId("remark"), remarkOn(next));
  fill(byId("review-result"), describeResult());
  const isInStatus = error?.command && error.command === probeError?.command;
  fill(
    byId("review-state"),
    awaits && !review && "Reviewing…",
    error &&
      (isInStatus
        ? muted("The review needs the missing table.")
        : errorOrBuildPanel(error, startOf(state.game))),
  );
  const decider = state.isUntouched && review && decidingMove(review);
  if (decider && (decider.mark || !awaits) && isSettled()) goToMainPly(decider.ply - 1);
}

/** A mistake is shown before it is made. Otherwise the remark is about the move just made. */
function remarkOn(next) {
  const { state, now } = shown;
  if (isMistake(next))
    return [html("p", {}, describeMistake(next)), commentOn(state.game.moves[state.ply], "p")];
  const entry = entryOnBoard();
  const comment = commentOn(entry ?? state.game, "p");
  if (entry && comment) comment.prepend(`${numberAt(now.start, state.ply - 1)} ${entry.san}: `);
  return comment;
}

function arrowsFor(next, probe) {
  if (!isMistake(next)) return bestArrows(probe);
  const { mark, best, before } = judgementOf(next);
  const played = { move: next.move, style: `played ${mark}` };
  return [played, { move: best.move, style: before.outcome }];
}
