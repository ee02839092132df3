// The game as a list: its tags, its moves with their comments and side lines, and its result.

import { byId, centreIn, fill, html, onClick, quiet, roveWithin } from "./dom.js";
import { begin, goTo, returnToGame } from "./game/actions.js";
import { isSamePath, mainPath, nearestLine, promoted, startOf, withoutLine } from "./game/lines.js";
import { describeResult } from "./status.js";
import { go, shown } from "./store.js";
import { numberAt, turnAt } from "./words.js";

const GLYPHS = { 1: "!", 2: "?", 3: "!!", 4: "??", 5: "!?", 6: "?!" };
const SHOWN_ELSEWHERE = ["Result", "Variant", "Definition", "Rules", "SetUp"];

roveWithin(byId("score"));
onClick("restart", () => begin(startOf(shown.state.game)));
onClick("return", returnToGame);
onClick("promote", () => {
  const { game, moves } = shown.state;
  go({ game: promoted(game, moves) }, { undo: "The side line is now the game." });
});
onClick("prune", () => {
  const { game, moves } = shown.state;
  go(withoutLine(game, moves), { undo: "The side line is deleted." });
});

/** `annotate(ply)` may give an element to put after a move of the main line. */
export function showScore(annotate = () => null) {
  const { state, isMain } = shown;
  const list = fill(byId("score"), mainRows(state.game, currentEntry(), annotate));
  const current = list.querySelector("[aria-current]");
  (current ?? list.querySelector("button"))?.setAttribute("tabindex", 0);
  centreIn(list, current);
  byId("side-line").hidden = isMain;
  showAbout(state.game);
}

/** The move that led to the position on the board. */
export function currentEntry({ game, moves, ply } = shown.state) {
  let found = nearestLine(game, moves);
  while (found.parent && ply <= found.offset) found = found.parent;
  return found.line.moves[ply - 1 - found.offset];
}

/** A note that an earlier save made into a comment is shown once. */
export const commentsOf = ({ comments = [] }) =>
  comments.filter((text) => !shown.state.game.notes?.includes(text.replace(/^Note: /, "")));

function mainRows(game, current, annotate) {
  const path = mainPath(game);
  const rows = [remarks(game)];
  let row = null;
  game.moves.forEach((entry, ply) => {
    const { number, mover } = turnAt(shown.now.start, ply);
    if (!row || mover === "first") {
      const gap = mover === "second" && html("span", {}, "…");
      rows.push((row = html("li", { class: "pair" }, html("small", {}, `${number}.`), gap)));
    }
    row.append(moveButton(entry, current, path, ply, { mark: annotate(ply) }));
    const said = [remarks(entry), ...sideLines(entry, current, path, ply, "li")].filter(Boolean);
    if (said.length) row = null;
    rows.push(...said);
  });
  return rows;
}

const remarks = (owner, tag = "li") =>
  commentsOf(owner).length > 0 && html(tag, { class: "comment" }, commentsOf(owner).join(" · "));

function sideLines({ variations = [] }, current, parentPath, offset, tag) {
  return variations.map((line) => {
    const path = [...parentPath.slice(0, offset), ...mainPath(line)];
    const parts = line.moves.map((entry, at) => {
      const ply = offset + at;
      const isNumbered = at === 0 || turnAt(shown.now.start, ply).mover === "first";
      const number = isNumbered && html("small", {}, numberAt(shown.now.start, ply));
      const button = moveButton(entry, current, path, ply, { number });
      return [button, remarks(entry, "span"), sideLines(entry, current, path, ply, "div")];
    });
    const style = isSamePath(path, shown.state.moves) ? "variation open" : "variation";
    return html(tag, { class: style }, remarks(line, "span"), parts);
  });
}

/** A review's mark stands in for the record's own, where they are the same. */
function moveButton(entry, current, path, ply, { number, mark }) {
  const glyphs = (entry.glyphs ?? []).map((glyph) => GLYPHS[glyph] ?? ` $${glyph}`);
  const attributes = {
    "aria-current": entry === current && "true",
    tabindex: -1,
    onclick: () => goTo(path, ply + 1),
  };
  return html(
    "button",
    attributes,
    number,
    entry.san,
    glyphs.filter((glyph) => glyph !== mark?.dataset.sign),
    mark,
  );
}

function showAbout({ tags, notes = [] }) {
  const said = Object.entries(tags).filter(
    ([name, value]) => !SHOWN_ELSEWHERE.includes(name) && !/^[?.]*$/.test(value),
  );
  fill(
    byId("result"),
    describeResult(),
    notes.map((note) => quiet(note)),
  );
  fill(
    byId("tags"),
    said.map(([name, value]) => [html("dt", {}, name), html("dd", {}, value)]),
  );
  byId("about").hidden = !said.length;
}
