// The state that is shown, and the one way to change it.

import { DEFAULTS, readAddress, writeAddress } from "./address.js";
import { Latest, ask } from "./api.js";
import { lookUp } from "./game/lookup.js";
import { announce, clearNotice, clearTrouble, showTrouble } from "./notices.js";
import { SIDES } from "./words.js";

/** The answer of /api/games, from before the first state is shown. */
export const catalogue = {};

/**
 * `board` is the answer of /api/board, `now` that of /api/game, and `probe` that of /api/probe, or
 * null with the `refusal` if no table gave one. `ending` is the game's, wherever the board stands.
 * `isMain` says whether the board is on the main line, and `isAtEnd` whether at its end.
 */
export const shown = { state: DEFAULTS, board: null };

const loading = new Latest();
const listeners = [];
let wanted = DEFAULTS; // ahead of shown.state while the server is being asked

export const onChange = (listener) => listeners.push(listener);

export const upcoming = () => wanted;

export const isSettled = () => wanted === shown.state;

/**
 * Change the state, unless the server refuses the new one. Resolves to whether it changed at once:
 * in an outage the change waits, safe in the address, until the server is back.
 *
 * `undo` says what the change did, beside a button that reverses it.
 */
export function go(changes, { replace = false, refused = showTrouble, undo = null } = {}) {
  const [before, state] = [shown.board && shown.state, (wanted = { ...wanted, ...changes })];
  const load = async (signal) => {
    setBusy(true);
    if (!catalogue.boards) Object.assign(catalogue, await ask("games", {}, { signal }));
    const { losses = [], ...found } = await lookUp(state, signal);
    wanted = Object.assign(shown, found).state;
    remember(wanted, replace);
    clearTrouble();
    if (!replace) clearNotice();
    const said = [...losses, undo].filter(Boolean).join(" ");
    if (said) announce(said, before && (undo || !replace) && { Undo: () => go(before) });
    for (const listener of listeners) listener();
    setBusy(false);
  };
  return loading.run(load, (refusal) => {
    if (refusal.isOutage && !state.unchecked) remember(state, replace);
    if (!refusal.isOutage) wanted = shown.state;
    setBusy(false);
    (refusal.isOutage ? showTrouble : refused)(refusal);
  });
}

/** Note in the state and the address what a mode has drawn itself, with no word to the server. */
export function amend(changes) {
  if (!isSettled()) return;
  remember((shown.state = wanted = { ...wanted, ...changes }), true);
}

/** Ask about the same state again. */
export const refresh = () => go({}, { replace: true });

const setBusy = (busy) => document.querySelector("main").setAttribute("aria-busy", busy);

function remember(state, replace) {
  const address = writeAddress(state);
  const isNew = !replace && address !== (location.hash || "#");
  try {
    history[isNew ? "pushState" : "replaceState"]({ file: state.file }, "", address);
  } catch {
    // Browsers limit how often the address may change. The next change brings it up to date.
  }
}

/** Show what the address says. If the server refuses that, say why over a board that works. */
export function followAddress() {
  const choices = {
    mode: ["explore", "play", "review", "puzzles", "setup"],
    draw: ["accepted", "declined"],
    opponent: ["easy", "medium", "hard", "friend"],
    side: SIDES,
    view: SIDES,
    goal: ["1", "2", "3", "4"],
  };
  const refused = async (refusal) => (await refresh()) && showTrouble(refusal);
  const state = { ...readAddress(location.hash, choices), file: history.state?.file ?? null };
  clearNotice();
  return go(state, { replace: true, refused });
}
