// The position as text, to copy or to paste over, and the rules that it is played under.

import { Latest, Refusal, ask } from "./api.js";
import { byId, fill, html, onClick, segments } from "./dom.js";
import { begin } from "./game/actions.js";
import { copy, explainIn } from "./notices.js";
import { keep, recall } from "./preferences.js";
import { catalogue, go, shown } from "./store.js";
import { capital } from "./words.js";

const [field, notation] = [byId("position"), byId("notation")];
const converting = new Latest();
const refused = explainIn("position-error");
let fen = "";
let isOurs = true; // whether the text is the page's, or one that it has been asked to load

onClick("copy-position", () => copy(field.value, "Position"));
notation.addEventListener("change", () => {
  keep("notation", notation.value);
  showPositionText(fen);
});
field.addEventListener("input", () => {
  isOurs = false;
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
// A paste replaces the position, unless it is part of an edit: over a selection, or after typing.
addEventListener("paste", (event) => {
  const isInField = event.target === field;
  const isEdit =
    !isOurs ||
    field.value.slice(field.selectionStart, field.selectionEnd).length % field.value.length;
  const isOthers = event.target.closest?.("textarea") || shown.state.mode === "review";
  const text = event.clipboardData.getData("text").trim();
  if (!shown.board || !text || (isInField ? isEdit : isOthers)) return;
  event.preventDefault();
  load((field.value = text));
});

/** House rules stay for a position of the same game. */
function load(position) {
  isOurs = true;
  converting.run(async (signal) => {
    const { variant, found } = await identify(position, signal);
    const { game, mode } = shown.state;
    const isAlike = found.game === shown.now.game && found.variant === shown.now.variant;
    const rules = isAlike && found.rules === "standard" ? game.rules : found.rules;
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
      if (!(refusal instanceof Refusal) || refusal.isOutage) throw refusal;
      refusals.push(refusal);
    }
  }
  throw refusals[0];
}

export function showPositionForm() {
  const { board, now } = shown;
  const chosen = recall("notation") ?? notation.value;
  fill(
    notation,
    board.notations.map((name) => html("option", { selected: name === chosen }, name)),
  );
  notation.hidden = board.notations.length < 2;
  showPositionText(now.position);
  showRules();
}

export function showPositionText(text) {
  const write = (value) =>
    Object.assign(field, { value, rows: Math.max(2, value.split("\n").length) });
  write((fen = text));
  isOurs = true;
  fill(byId("position-error"));
  converting.cancel();
  if (notation.value === "fen") return;
  const question = {
    position: fen,
    variant: shown.state.game.variant,
    rules: shown.state.game.rules,
    to: notation.value,
  };
  const convert = async (signal) => write((await ask("convert", question, { signal })).position);
  converting.run(convert, () => {}); // a set-up that is no position yet stays in FEN
}

function showRules() {
  const { presets, switches } = shown.board;
  const { rules } = shown.state.game;
  const [preset, ...extras] = rules.split(",");
  const active = [...presets[preset], ...extras];
  const change = (names) =>
    go(
      { game: { ...shown.state.game, rules: names.join(",") }, puzzle: null, unchecked: {} },
      { refused: (refusal) => (showRules(), refused(refusal)) },
    );
  const toggle = (name) => {
    const others = active.filter((other) => other !== name);
    const onchange = ({ target }) =>
      change(["standard", ...others, ...(target.checked ? [name] : [])]);
    const box = html("input", { type: "checkbox", checked: active.includes(name), onchange });
    return html("label", {}, box, capital(name.replaceAll("-", " ")));
  };
  const names = Object.keys(presets);
  fill(byId("rules-name"), rules);
  segments(
    byId("presets"),
    names.map((name) => [name, capital(name)]),
    rules,
    (name) => change([name]),
  );
  byId("presets").hidden = names.length < 2;
  byId("rules").hidden = !switches.length;
  fill(byId("switches"), switches.map(toggle));
}
