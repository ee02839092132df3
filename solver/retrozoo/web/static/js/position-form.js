// The position as text, to copy or to paste over, and the rules that it is played under.

import { Latest, ask } from "./api.js";
import { byId, fill, html, onClick, segments } from "./dom.js";
import { copy, explainIn } from "./notices.js";
import { begin, go, shown } from "./store.js";
import { capital } from "./words.js";

const [field, notation] = [byId("position"), byId("notation")];
const converting = new Latest();
const refused = explainIn("position-error");
let fen = "";

onClick("copy-position", () => copy(field.value, "Position"));
notation.addEventListener("change", () => showPositionText(fen));
field.addEventListener("input", () => converting.cancel());
field.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || event.shiftKey) return;
  event.preventDefault();
  field.form.requestSubmit();
});
field.form.addEventListener("submit", (event) => {
  event.preventDefault();
  load(field.value);
});
addEventListener("paste", ({ target, clipboardData }) => {
  if (target.closest("textarea") || shown.state.mode === "review") return;
  load((field.value = clipboardData.getData("text")));
});

/** House rules stay for a position of the same game. */
function load(position) {
  converting.run(async (signal) => {
    const { game, start } = await ask("game", { position }, { signal });
    const { rules, mode } = shown.state;
    const changes = {
      rules: game === shown.game.name ? rules : "standard",
      mode: mode === "play" ? mode : "explore",
    };
    begin(start, changes, { refused });
  }, refused);
}

export function showPositionForm() {
  const { game, now } = shown;
  const chosen = notation.value;
  fill(
    notation,
    game.notations.map((name) => html("option", { selected: name === chosen }, name)),
  );
  notation.hidden = game.notations.length < 2;
  showPositionText(now.position);
  showRules();
}

export function showPositionText(text) {
  const write = (value) =>
    Object.assign(field, { value, rows: Math.max(2, value.split("\n").length) });
  write((fen = text));
  fill(byId("position-error"));
  converting.cancel();
  if (notation.value === "fen") return;
  converting.run(async (signal) => {
    write((await ask("convert", { position: fen, to: notation.value }, { signal })).position);
  }, refused);
}

function showRules() {
  const { presets, switches } = shown.game;
  const { rules } = shown.state;
  const [preset, ...extras] = rules.split(",");
  const active = [...presets[preset], ...extras];
  const change = (names) =>
    go({ rules: names.join(",") }, { refused: (refusal) => (showRules(), refused(refusal)) });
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
  fill(byId("switches"), switches.map(toggle));
}
