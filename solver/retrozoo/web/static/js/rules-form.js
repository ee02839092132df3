// The house rules: the named sets, and a switch for each rule.

import { byId, fill, html, segments } from "./dom.js";
import { explainIn } from "./notices.js";
import { go, shown } from "./store.js";
import { capital } from "./words.js";

/** The server reads the game again, and keeps the moves that the new rules allow. */
function change(names) {
  const game = { ...shown.state.game, rules: names.join(",") };
  const refused = (refusal) => {
    showRulesForm();
    explainIn("position-error")(refusal);
  };
  go({ game, puzzle: null, unchecked: {} }, { refused });
}

export function showRulesForm() {
  const { presets, switches } = shown.board;
  const { rules } = shown.state.game;
  const [preset, ...extras] = rules.split(",");
  const active = [...presets[preset], ...extras];
  const toggle = (name) => {
    const others = active.filter((other) => other !== name);
    const onchange = ({ target }) =>
      change(["standard", ...others, ...(target.checked ? [name] : [])]);
    const box = html("input", { type: "checkbox", checked: active.includes(name), onchange });
    return html("label", {}, box, capital(name.replaceAll("-", " ")));
  };
  const names = Object.keys(presets);
  fill(byId("rules-name"), rules);
  segments(byId("presets"), names, rules, (name) => change([name]));
  byId("presets").hidden = names.length < 2;
  byId("rules").hidden = !switches.length;
  fill(byId("switches"), switches.map(toggle));
}
