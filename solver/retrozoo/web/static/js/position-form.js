// The position as text, to copy or to paste over.

import { Latest, ask, isRefused } from "./api.js";
import { byId, fill, html, onClick } from "./dom.js";
import { begin } from "./game/actions.js";
import { startOf } from "./game/lines.js";
import { isSameKind } from "./game/lookup.js";
import { copy, explainIn } from "./notices.js";
import { keep, recall } from "./preferences.js";
import { catalogue, shown } from "./store.js";

const [field, notation] = [byId("position"), byId("notation")];
const converting = new Latest();
const refused = explainIn("position-error");
let fen = "";
let isTyping = false; // whether the text has been edited since it was last shown or loaded

onClick("copy-position", () => copy(field.value, "Position"));
notation.addEventListener("change", () => {
  keep("notation", notation.value);
  showPositionText(fen);
});
field.addEventListener("input", () => {
  isTyping = true;
  converting.cancel();
});
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  field.form.requestSubmit();
});
field.form.addEventListener("submit", (event) => {
  event.preventDefault();
  load(field.value);
});
addEventListener("paste", (event) => {
  const text = event.clipboardData.getData("text").trim();
  if (!shown.board || !text || !replacesPosition(event.target)) return;
  event.preventDefault();
  load((field.value = text));
});

/**
 * A paste into the box replaces the position, unless it is part of an edit: after typing, or over
 * some of the text. So does a paste anywhere else, except in Review, where it is a record.
 */
function replacesPosition(target) {
  if (target !== field) return shown.state.mode !== "review";
  const selected = field.selectionEnd - field.selectionStart;
  return !isTyping && (selected === 0 || selected === field.value.length);
}

/** House rules stay for a position of the same game. */
function load(position) {
  isTyping = false;
  converting.run(async (signal) => {
    const { variant, found } = await identify(position, signal);
    const { game, mode } = shown.state;
    const keepsRules = isSameKind(found, shown.now) && found.rules === "standard";
    const rules = keepsRules ? game.rules : found.rules;
    const changes = { mode: mode === "play" ? mode : "explore", ply: null, unchecked: {} };
    const side = found.to_move;
    begin({ position, variant, rules }, { ...changes, side }, { refused });
  }, refused);
}

/** A position does not tell a user's variant, so those in sight are tried: this one first. */
async function identify(position, signal) {
  const variants = [shown.state.game, {}, ...catalogue.boards].map((each) => each.variant ?? null);
  const refusals = [];
  for (const variant of new Set(variants)) {
    try {
      return { variant, found: await ask("game", { position, variant }, { signal }) };
    } catch (refusal) {
      if (!isRefused(refusal)) throw refusal;
      refusals.push(refusal);
    }
  }
  throw refusals[0];
}

export function showPositionForm() {
  const { board, now } = shown;
  const chosen = recall("notation") ?? notation.value;
  const option = (name) => html("option", { selected: name === chosen }, name);
  fill(notation, board.notations.map(option));
  notation.hidden = board.notations.length < 2;
  showPositionText(now.position);
}

export function showPositionText(text) {
  const write = (value) =>
    Object.assign(field, { value, rows: Math.max(2, value.split("\n").length) });
  fen = text;
  write(fen);
  isTyping = false;
  fill(byId("position-error"));
  converting.cancel();
  if (notation.value === "fen") return;
  const question = { ...startOf(shown.state.game, fen), to: notation.value };
  const convert = async (signal) => write((await ask("convert", question, { signal })).position);
  converting.run(convert, () => {}); // a set-up that is no position yet stays in FEN
}
