// The score of the game: its tags, its moves with their comments and variations, and its result.

import { byId, centreIn, enable, fill, html, moveFocusByArrows, onClick, small } from "./dom.js";
import { asMainLine, isSamePath, mainPath, nearestLine, startOf, withoutLine } from "./game.js";
import { describeResult } from "./status.js";
import { goTo, goToMainPly, openGame, openPlay, shown, update } from "./store.js";
import { numberInLine, turnAt } from "./words.js";

const GLYPHS = { 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!" };
const SHOWN_ELSEWHERE = ["Result", "Variant", "Definition", "Rules", "SetUp"];
// PGN's embedded commands are for programs, and a saved review's values are shown by Review.
const HIDDEN = /^(?:draw|win|loss|estimate|proved|Note:)[^[]*\[%retrozoo [^\]]*\]|\[%[^\]]*\]/g;

moveFocusByArrows(byId("score"));
onClick("restart", () => openGame(shown.mode, startOf(shown.state.game)));
onClick("play-from-here", () =>
  openPlay(startOf(shown.state.game, shown.now.position), shown.now.to_move),
);
onClick("return", returnToMainLine);
onClick("make-main", () => update({ game: asMainLine(shown.state.game, shown.state.moves) }));
onClick("delete-line", () =>
  update(withoutLine(shown.state.game, shown.state.moves), { undo: "The side line is deleted." }),
);

/**
 * Go to where the line on the board leaves the main line. One that continues from the game's end
 * begins by repeating the last move, and leaves only after that.
 */
function returnToMainLine() {
  let found = nearestLine(shown.state.game, shown.state.moves);
  while (found.parent?.parent) found = found.parent;
  const isRepeat = found.parent?.path[found.offset] === found.path[found.offset];
  goToMainPly(found.offset + (isRepeat ? 1 : 0));
}

/** `annotate(ply)` may give an element to put after a move of the main line. */
export function showScore(annotate = () => null) {
  const { state, isMain } = shown;
  const list = fill(byId("score"), mainRows(state.game, annotate));
  const current = list.querySelector("[aria-current]");
  (current ?? list.querySelector("button"))?.setAttribute("tabindex", 0);
  centreIn(list, current);
  byId("side-line").hidden = isMain;
  enable("play-from-here", !shown.now.ending);
  showAbout(state.game);
}

/** The move that led to the position on the board. */
export function entryOnBoard() {
  const { game, moves, ply } = shown.state;
  let found = nearestLine(game, moves);
  while (found.parent && ply <= found.offset) found = found.parent;
  return found.line.moves[ply - 1 - found.offset];
}

/** A move's or a line's comments. A note that was saved as a comment is not shown twice. */
export function commentOn({ comments = [] }, tag) {
  const isNote = (text) => shown.state.game.notes?.includes(text.replace(/^Note: /, ""));
  const texts = comments.map((each) => (isNote(each) ? "" : each.replace(HIDDEN, "").trim()));
  const text = texts.filter(Boolean).join(" · ");
  return text && html(tag, { class: "comment" }, text);
}

/** A row has both players' moves, unless a comment or a variation comes between them. */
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
    const extras = [commentOn(entry, "li"), ...variationsOf(entry, path, ply, "li")];
    if (extras.some(Boolean)) row = null;
    rows.push(...extras);
  });
  return rows;
}

/** The alternatives to a move, which is at `offset` in the path of its own line. */
function variationsOf({ variations = [] }, parentPath, offset, tag) {
  return variations.map((line) => {
    const path = [...parentPath.slice(0, offset), ...mainPath(line)];
    const parts = line.moves.map((entry, at) => {
      const ply = offset + at;
      const number = small(numberInLine(shown.now.start, ply, at === 0));
      const button = moveButton(entry, path, ply, { number });
      return [button, commentOn(entry, "span"), variationsOf(entry, path, ply, "div")];
    });
    const style = isSamePath(path, shown.state.moves) ? "variation open" : "variation";
    return html(tag, { class: style }, commentOn(line, "span"), parts);
  });
}

/** A review's mark replaces the record's glyph, if they are the same. */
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
  const listed = Object.entries(tags).filter(
    ([name, value]) => !SHOWN_ELSEWHERE.includes(name) && !/^[?.]*$/.test(value),
  );
  fill(byId("result"), describeResult());
  fill(
    byId("tags"),
    listed.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
  byId("about").hidden = !listed.length;
}
