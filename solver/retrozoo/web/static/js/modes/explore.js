// Explore: every move with its value, the perfect line, and the engine where no table reaches.

import { Latest, ask } from "../api.js";
import { pick, preview } from "../board/board.js";
import { drawPiece } from "../board/pieces.js";
import { endsOf, pieceAt } from "../board/places.js";
import { byId, fill, html, moveFocusByArrows, onClick, quiet, small } from "../dom.js";
import { bestMove, describeChoice } from "../engine.js";
import { showPerfectLine, stopPerfectLine } from "../explore/perfect-line.js";
import { begin, tryMoves } from "../game/actions.js";
import { startOf } from "../game/lines.js";
import { explainWithBuild } from "../missing-tables.js";
import { explainIn } from "../notices.js";
import { bestArrows, showGame } from "../scene.js";
import { showScore } from "../score.js";
import { showVerdict } from "../status.js";
import { isSettled, shown } from "../store.js";
import { capital, longValue, moveInWords } from "../words.js";

const ENDGAME_PIECES = [2, 3, 4];

const engineRequest = new Latest();
let suggestion = null;

moveFocusByArrows(byId("moves"));
onClick("ask-engine", suggest);

byId("endgames").append(
  ...ENDGAME_PIECES.map((pieces) =>
    html("button", { class: "small", onclick: () => showLongestWin(pieces) }, `${pieces} pieces`),
  ),
);

export function show() {
  const { board, now, probe } = shown;
  const valued = Boolean(probe && !now.ending);
  showGame({ arrows: valued ? bestArrows(probe) : [] });
  showVerdict();
  showScore();
  byId("moves-card").hidden = Boolean(now.ending);
  byId("moves-card").querySelector("small").hidden = !valued;
  byId("line-card").hidden = !valued;
  byId("search-card").hidden = valued || Boolean(now.ending);
  byId("endgames").hidden = board.name !== "jungle";
  const moves = probe?.moves ?? now.legal_moves;
  const rows = moves.map((move, at) => html("li", {}, moveButton(move, at)));
  fill(byId("moves"), rows).scrollTop = 0;
  fill(byId("suggestion"), quiet("Without a table, a move is an opinion, not a proof."));
  if (valued) showPerfectLine();
}

export function leave() {
  suggestion = null;
  stopPerfectLine();
  engineRequest.cancel();
}

/** Play the move that the arrow shows, or ask the engine for one. */
export function playBest() {
  const { now, probe } = shown;
  if (!isSettled() || now.ending) return;
  const best = probe?.moves[0] ?? suggestion;
  if (best) tryMoves([best]);
  else suggest((choice) => tryMoves([choice]));
}

function moveButton(entry, at = 0) {
  const { board, now } = shown;
  const { move, san, outcome, best, withoutRule } = entry;
  const { from, to } = endsOf(move, now.to_move);
  const point = () => preview({ move, style: outcome });
  const attributes = {
    class: `move ${outcome ?? ""}`,
    tabindex: at ? -1 : 0,
    "data-move": move,
    title: capital(moveInWords(board, entry)),
    onclick: () => isSettled() && tryMoves([entry]),
    onpointermove: point,
    onfocus: point,
    onpointerleave: () => preview(null),
    onblur: () => preview(null),
  };
  const way = from in now.pieces ? `${from}–${to}` : `hand to ${to}`;
  const remark = best ? "best" : withoutRule && `else ${longValue(withoutRule).toLowerCase()}`;
  return html(
    "button",
    attributes,
    drawPiece(board, pieceAt(now.pieces, from)),
    html("b", {}, san),
    small(remark ? `${way} · ${remark}` : way),
    outcome && html("span", { class: "badge" }, longValue(entry)),
  );
}

function showLongestWin(pieces) {
  const start = startOf(shown.state.game);
  engineRequest.run(
    async (signal) => {
      const question = { game: shown.board.name, rules: start.rules, pieces };
      const { longest_win } = await ask("stats", question, { signal });
      begin({ ...start, position: longest_win.position });
    },
    (refusal) => fill(byId("suggestion"), explainWithBuild(refusal, { ...start, pieces })),
  );
}

function suggest(then = () => {}) {
  pick(null);
  engineRequest.run(async (signal) => {
    fill(byId("suggestion"), quiet("Thinking…"));
    suggestion = await bestMove("hard", signal);
    fill(byId("suggestion"), moveButton(suggestion), quiet(describeChoice(suggestion)));
    showGame({ arrows: [{ move: suggestion.move }] });
    if (isSettled()) then(suggestion);
  }, explainIn("suggestion"));
}
