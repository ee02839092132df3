// Loading a record, pasted, chosen or dropped on the page. The server reads its bytes.

import { Latest, ask } from "../api.js";
import { byId, fill, html, onClick } from "../dom.js";
import { explainIn, showTrouble } from "../notices.js";
import { begin, shown } from "../store.js";

const [picker, chooser] = [byId("record-file"), byId("record-games")];
const loading = new Latest();
let games = [];

byId("record-form").addEventListener("submit", (event) => {
  event.preventDefault();
  load(byId("record").value);
});
onClick("choose-file", () => picker.click());
picker.addEventListener("change", () => {
  if (picker.files.length) load(picker.files[0]);
  picker.value = ""; // so that the same file can be chosen again
});
chooser.addEventListener("change", () => open(games[chooser.selectedIndex]));
addEventListener(
  "dragover",
  (event) => event.dataTransfer.types.includes("Files") && event.preventDefault(),
);
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length) return;
  event.preventDefault();
  load(event.dataTransfer.files[0]);
});

const refused = (refusal) =>
  (shown.state.mode === "review" ? explainIn("record-error") : showTrouble)(refusal);

function load(body) {
  fill(byId("record-error"), html("p", { class: "quiet" }, "Reading…"));
  loading.run(async (signal) => {
    games = await ask("review", { rules: shown.state.rules }, { method: "POST", body, signal });
    fill(
      chooser,
      games.map((game, at) => html("option", {}, `Game ${at + 1}: ${title(game)}`)),
    );
    chooser.hidden = games.length < 2;
    chooser.selectedIndex = games.findIndex((game) => !game.error);
    open(games[chooser.selectedIndex]);
  }, refused);
}

function title({ error, players, result }) {
  return error
    ? "cannot be reviewed"
    : `${players.first.name ?? "First"} – ${players.second.name ?? "Second"} ${result}`;
}

/** It opens where the game was decided. */
function open(game) {
  if (game.error) return refused({ message: game.error });
  const { start, rules, moves, players, last_blunder } = game;
  const names = { first: players.first.name ?? "", second: players.second.name ?? "" };
  const line = { moves: moves.map(({ move }) => move), ply: (last_blunder ?? 1) - 1 };
  fill(byId("record-error"));
  begin(start, { mode: "review", rules, ...names, ...line }, { refused });
}
