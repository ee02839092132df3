// The game as a list: its tags, its moves with their comments and side lines, and its result.

import { byId, centreIn, fill, html, moveFocusByArrows, onClick, small } from "./dom.js";
import { begin, goTo, returnToGame } from "./game/actions.js";
import {
  asMainLine,
  isSamePath,
  mainPath,
  nearestLine,
  startOf,
  withoutLine,
} from "./game/lines.js";
import { describeResult } from "./status.js";
import { go, shown } from "./store.js";
import { numberInLine, turnAt } from "./words.js";

const GLYPHS = { 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!" };
const SHOWN_ELSEWHERE = ["Result", "Variant", "Definition", "Rules", "SetUp"];

moveFocusByArrows(byId("score"));
onClick("restart", () => begin(startOf(shown.state.game)));
onClick("return", returnToGame);
onClick("make-main", () => {
  const { game, moves } = shown.state;
  go({ game: asMainLine(game, moves) }, { undo: "The side line is now the game." });
});
onClick("delete-line", () => {
  const { game, moves } = shown.state;
  go(withoutLine(game, moves), { undo: "The side line is deleted." });
});

/** `annotate(ply)` may give an element to put after a move of the main line. */
export function showScore(annotate = () => null) {
  const { state, isMain } = shown;
  const list = fill(byId("score"), mainRows(state.game, annotate));
  const current = list.querySelector("[aria-current]");
  (current ?? list.querySelector("button"))?.setAttribute("tabindex", 0);
  centreIn(list, current);
  byId("side-line").hidden = isMain;
  showAbout(state.game);
}

/** The move that led to the position on the board. */
export function entryOnBoard() {
  const { game, moves, ply } = shown.state;
  let found = nearestLine(game, moves);
  while (found.parent && ply <= found.offset) found = found.parent;
  return found.line.moves[ply - 1 - found.offset];
}

/** A move's or a line's comments. A note that a save made into a comment is not shown twice. */
export function commentOn({ comments = [] }, tag) {
  const isNote = (text) => shown.state.game.notes?.includes(text.replace(/^Note: /, ""));
  const text = comments.filter((each) => !isNote(each)).join(" · ");
  return text && html(tag, { class: "comment" }, text);
}

/** A row has both players' moves, unless a comment or a side line comes between them. */
function mainRows(game, annotate) {
  const path = mainPath(game);
  const rows = [commentOn(game, "li")];
  let row = null;
  game.moves.forEach((entry, ply) => {
    const { number, mover } = turnAt(shown.now.start, ply);
    if (!row || mover === "first") {
      const gap = mover === "second" && html("span", {}, "…");
      rows.push((row = html("li", { class: "pair" }, small(`${number}.`), gap)));
    }
    row.append(moveButton(entry, path, ply, { mark: annotate(ply) }));
    const said = [commentOn(entry, "li"), ...sideLines(entry, path, ply, "li")];
    if (said.some(Boolean)) row = null;
    rows.push(...said);
  });
  return rows;
}

/** The side lines that stand in place of a move, which is at `offset` in its own line's path. */
function sideLines({ variations = [] }, parentPath, offset, tag) {
  return variations.map((line) => {
    const path = [...parentPath.slice(0, offset), ...mainPath(line)];
    const parts = line.moves.map((entry, at) => {
      const ply = offset + at;
      const number = small(numberInLine(shown.now.start, ply, at === 0));
      const button = moveButton(entry, path, ply, { number });
      return [button, commentOn(entry, "span"), sideLines(entry, path, ply, "div")];
    });
    const style = isSamePath(path, shown.state.moves) ? "variation open" : "variation";
    return html(tag, { class: style }, commentOn(line, "span"), parts);
  });
}

/** A review's mark stands in for the record's own, where they are the same. */
function moveButton(entry, path, ply, { number, mark }) {
  const glyphs = (entry.glyphs ?? []).map((glyph) => GLYPHS[glyph] ?? ` $${glyph}`);
  const attributes = {
    "aria-current": ply + 1 === shown.state.ply && entry === entryOnBoard() && "true",
    tabindex: -1,
    onclick: () => goTo(path, ply + 1),
  };
  const others = glyphs.filter((glyph) => glyph !== mark?.dataset.sign);
  return html("button", attributes, number, entry.san, others, mark);
}

function showAbout({ tags }) {
  const said = Object.entries(tags).filter(
    ([name, value]) => !SHOWN_ELSEWHERE.includes(name) && !/^[?.]*$/.test(value),
  );
  fill(byId("result"), describeResult());
  fill(
    byId("tags"),
    said.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
  byId("about").hidden = !said.length;
}
