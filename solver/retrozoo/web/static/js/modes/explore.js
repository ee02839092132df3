// Explore: every move with its value, the perfect line, and the engine where no table reaches.

import { Latest, ask } from "../api.js";
import { pick, preview } from "../board/board.js";
import { drawPiece } from "../board/pieces.js";
import { endsOf, pieceAt } from "../board/places.js";
import { byId, enable, fill, html, onClick, roveWithin } from "../dom.js";
import { bestMove, describeChoice } from "../engine.js";
import { explainIn } from "../notices.js";
import { bestArrows, showGame } from "../scene.js";
import { opener, showScore } from "../score.js";
import { showVerdict } from "../status.js";
import { begin, isSettled, play, shown } from "../store.js";
import { longValue, moveNumber, moverAt } from "../words.js";

const LINE_DELAY_MS = 100; // whoever holds an arrow key down needs no line for each position
const ENDING_SIZES = [2, 3, 4];

const [lineRequest, engineRequest] = [new Latest(), new Latest()];
let lineTimer;
let line = [];

roveWithin(byId("moves"));
roveWithin(byId("line"));
onClick("ask-engine", suggest);
onClick("follow-line", () => play(line, { count: 1 }));

byId("endings").append(
  ...ENDING_SIZES.map((pieces) =>
    html("button", { class: "small", onclick: () => showLongestWin(pieces) }, `${pieces} pieces`),
  ),
);

export function show() {
  const { now, probe } = shown;
  const valued = Boolean(probe && !now.ending);
  showGame({ arrows: valued ? bestArrows(probe) : [] });
  showVerdict();
  showScore();
  byId("moves-card").hidden = Boolean(now.ending);
  byId("moves-card").querySelector("small").hidden = !valued;
  byId("line-card").hidden = !valued;
  byId("search-card").hidden = valued || Boolean(now.ending);
  byId("endings").hidden = shown.game.name !== "jungle";
  fill(
    byId("moves"),
    (probe?.moves ?? now.legal_moves).map((move, at) => html("li", {}, moveButton(move, at))),
  );
  fill(
    byId("suggestion"),
    html("p", { class: "quiet" }, "Without a table, a move is an opinion, not a proof."),
  );
  if (valued) {
    byId("line").inert = true;
    enable("follow-line", false);
    lineTimer = setTimeout(() => lineRequest.run(loadLine, explainIn("line")), LINE_DELAY_MS);
  }
}

export function leave() {
  clearTimeout(lineTimer);
  lineRequest.cancel();
  engineRequest.cancel();
}

export function playBest() {
  const { now, probe } = shown;
  if (!isSettled() || now.ending) return;
  if (probe) play([probe.moves[0].move]);
  else suggest((choice) => play([choice.move]));
}

function moveButton(entry, at = 0) {
  const { game, now } = shown;
  const { move, san, outcome, best } = entry;
  const { from, to } = endsOf(move, now.to_move);
  const point = () => preview({ move, style: outcome });
  const attributes = {
    class: `move ${outcome ?? ""}`,
    tabindex: at ? -1 : 0,
    "data-move": move,
    onclick: () => isSettled() && play([move]),
    onpointermove: point,
    onfocus: point,
    onpointerleave: () => preview(null),
    onblur: () => preview(null),
  };
  return html(
    "button",
    attributes,
    drawPiece(game, pieceAt(now.pieces, from)),
    html("b", {}, san),
    html("small", {}, from in now.pieces ? `${from}–${to}` : "drop", best && " · best"),
    outcome && html("span", { class: "badge" }, longValue(entry)),
  );
}

async function loadLine(signal) {
  const { state, now } = shown;
  const from = { position: now.position, rules: state.rules };
  const found = await ask("probe", { ...from, line: true }, { signal });
  const { moves } = await ask("game", { ...from, moves: found.line }, { signal });
  line = found.line;
  const button = ({ san }, at) => {
    const ply = state.ply + at;
    const isFirst = moverAt(ply, opener()) === "first";
    const number =
      (isFirst || at === 0) && html("small", {}, moveNumber(ply, opener()), isFirst ? "." : "…");
    return html(
      "button",
      { tabindex: at ? -1 : 0, onclick: () => play(line, { count: at + 1 }) },
      number,
      san,
    );
  };
  fill(byId("line"), moves.map(button)).inert = false;
  enable("follow-line", true);
}

function showLongestWin(pieces) {
  engineRequest.run(async (signal) => {
    const statistics = await ask(
      "stats",
      { game: shown.game.name, rules: shown.state.rules, pieces },
      { signal },
    );
    begin(statistics.longest_win.position);
  }, explainIn("suggestion"));
}

function suggest(then = () => {}) {
  pick(null);
  fill(byId("suggestion"), html("p", { class: "quiet" }, "Thinking…"));
  engineRequest.run(async (signal) => {
    const choice = await bestMove("hard", signal);
    fill(
      byId("suggestion"),
      moveButton(choice),
      html("p", { class: "quiet" }, describeChoice(choice)),
    );
    showGame({ arrows: [{ move: choice.move }] });
    if (isSettled()) then(choice);
  }, explainIn("suggestion"));
}
