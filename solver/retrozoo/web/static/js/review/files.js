// Records: reading one that is pasted, chosen or dropped, choosing among its games, and saving all.

import { Latest, ask, send } from "../api.js";
import { byId, enable, fill, html, onClick, quiet } from "../dom.js";
import { atEndOf, begin } from "../game/actions.js";
import { newGame, startOf, writeGame } from "../game/lines.js";
import { nameIn } from "../game/players.js";
import { explain, explainIn, showTrouble } from "../notices.js";
import { catalogue, go, shown } from "../store.js";
import { SIDES, count } from "../words.js";

const [picker, chooser] = [byId("record-file"), byId("record-games")];
const working = new Latest();
let opened = () => {};

/** `listener` hears of each game that is about to be opened. */
export const onOpen = (listener) => (opened = listener);

byId("record-form").addEventListener("submit", (event) => {
  event.preventDefault();
  load(byId("record").value);
});
onClick("choose-file", () => picker.click());
onClick("save", save);
picker.addEventListener("change", () => {
  if (picker.files.length) load(picker.files[0]);
  picker.value = ""; // so that the same file can be chosen again
});
chooser.addEventListener("change", () => go(gameAt(allGames(), chooser.selectedIndex)));
addEventListener("dragover", (event) => {
  if (event.dataTransfer.types.includes("Files")) event.preventDefault();
});
addEventListener("drop", (event) => {
  if (!event.dataTransfer.files.length || !shown.board) return;
  event.preventDefault();
  load(event.dataTransfer.files[0]);
});
addEventListener("paste", ({ target, clipboardData }) => {
  const text = clipboardData.getData("text");
  if (shown.state.mode === "review" && text.trim() && !target.closest?.("textarea"))
    load((byId("record").value = text));
});

function refused(refusal) {
  if (shown.state.mode === "review") return explainIn("record-error")(refusal);
  report(null);
  showTrouble(refusal);
}

const report = (text) => fill(byId("record-error"), text ? quiet(text) : null);

/**
 * A game that names no rules, and fails under the standard ones, is tried under the board's rules
 * and variant. The catalogue's last board has the variant that the server was given, if any.
 */
function load(body) {
  const { rules, variant = catalogue.boards.at(-1).variant } = shown.state.game;
  working.run(async (signal) => {
    report("Reading…");
    const games = await ask("sheets", { rules, variant }, { method: "POST", body, signal });
    const firstReadable = games.findIndex((each) => !each.error);
    const { game, ...changes } = gameAt(games, Math.max(firstReadable, 0));
    report(null);
    scrollTo(0, 0);
    begin(game, { ...changes, mode: "review" }, { refused });
  }, refused);
}

/** The changes that show one of a record's games. One that failed shows an empty board. */
function gameAt(games, at) {
  const { board, state } = shown;
  const game = newGame(games[at].error ? startOf(state.game, board.position) : games[at]);
  opened();
  return { ...atEndOf(game), ply: 0, file: { games, at } };
}

/** The record's games, with the side lines that have been added to them. */
function allGames() {
  const { game, file } = shown.state;
  if (!file) return [game];
  return file.games.map((each, at) => (at === file.at && !each.error ? game : each));
}

export function showFile() {
  const { file } = shown.state;
  const games = allGames();
  const title = (game) => {
    if (game.error) return "cannot be read";
    const names = SIDES.map((side) => nameIn(newGame(game), side) || "?");
    return `${names.join(" – ")} ${game.result ?? ""}`;
  };
  fill(
    chooser,
    games.map((game, at) => html("option", {}, `Game ${at + 1}: ${title(game)}`)),
  );
  chooser.selectedIndex = file?.at ?? 0;
  chooser.hidden = games.length < 2;
  const failures = games.flatMap((game, at) => (game.error ? [{ ...game, at }] : []));
  const failure = failures.find(({ at }) => at === file.at) ?? failures[0];
  const more = failures.length > 1 ? ` In all, ${failures.length} games cannot.` : "";
  const message = failure && `Game ${failure.at + 1} cannot be read: ${failure.error}.${more}`;
  fill(byId("failed-games"), failure && explain({ message }));
  enable("save", file ? failures.length < games.length : games[0].moves.length);
}

export function leaveFile() {
  if (shown.state.mode !== "review") report(null);
}

function download(name, text) {
  const href = URL.createObjectURL(new Blob([text], { type: "application/x-chess-pgn" }));
  html("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000); // Safari reads it only later
}

function save() {
  const [games, { name }] = [allGames(), shown.board];
  const readable = games.filter((game) => !game.error);
  working.run(async (signal) => {
    const texts = [];
    for (const game of readable) {
      const which = readable.length > 1 ? ` game ${texts.length + 1} of ${readable.length}` : "";
      report(`Saving${which}…`);
      texts.push(await send("sheet/pgn", writeGame(game), {}, signal));
    }
    download(`${name}.pgn`, texts.join(""));
    const left = games.length - readable.length;
    report(left && `Saved without ${count(left, "game")} that cannot be read.`);
  }, refused);
}
