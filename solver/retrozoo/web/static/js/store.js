// The state that is shown, and the one way to change it.

import { DEFAULTS, readAddress, writeAddress } from "./address.js";
import { Latest, ask } from "./api.js";
import { lookUp } from "./game/lookup.js";
import { announce, clearNotice, clearTrouble, showTrouble } from "./notices.js";

/** The answer of /api/games, from before the first state is shown. */
export const catalogue = {};

/**
 * `board` is the answer of /api/board, `now` that of /api/game, and `probe` that of /api/probe,
 * unless there is a `refusal` instead. `ending` is the game's, wherever the board stands.
 * `isMain` says whether the board is on the main line, and `isAtEnd` whether at its end.
 */
export const shown = { state: DEFAULTS, board: null };

const loading = new Latest();
const listeners = [];
let wanted = DEFAULTS; // ahead of shown.state while the server is being asked

export const onChange = (listener) => listeners.push(listener);

export const wantedState = () => wanted;

export const isSettled = () => wanted === shown.state;

/**
 * Change the state, unless the server refuses the new one. Resolves to whether it changed at once:
 * in an outage the change waits, safe in the address, until the server is back.
 *
 * Changes add up while the server is being asked. `replace` makes no new entry in the browser's
 * history. `undo` says what the change did, beside a button that reverses it. Among the changes,
 * `unchecked: {moves?, losses?}` has the server read the game first.
 */
export function go(changes, { replace = false, refused = showTrouble, undo = null } = {}) {
  const before = shown.board && shown.state;
  const state = (wanted = { ...wanted, ...changes });
  const load = async (signal) => {
    setBusy(true);
    if (!catalogue.boards) Object.assign(catalogue, await ask("games", {}, { signal }));
    const { losses = [], ...found } = await lookUp(state, signal);
    Object.assign(shown, found);
    wanted = shown.state;
    putInAddress(wanted, replace);
    clearTrouble();
    if (!replace) clearNotice();
    const said = [...losses, undo].filter(Boolean).join(" ");
    if (said) announce(said, before && (undo || !replace) && { Undo: () => go(before) });
    for (const listener of listeners) listener();
    setBusy(false);
  };
  return loading.run(load, (refusal) => {
    if (refusal.isOutage && !state.unchecked) putInAddress(state, replace);
    if (!refusal.isOutage) wanted = shown.state;
    setBusy(false);
    (refusal.isOutage ? showTrouble : refused)(refusal);
  });
}

/** Note in the state and the address what a mode has drawn itself, with no word to the server. */
export function amend(changes) {
  if (!isSettled()) return;
  shown.state = wanted = { ...wanted, ...changes };
  putInAddress(wanted, true);
}

/** Ask about the same state again. */
export const refresh = () => go({}, { replace: true });

const setBusy = (busy) => document.querySelector("main").setAttribute("aria-busy", busy);

function putInAddress(state, replace) {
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
  const refused = async (refusal) => (await refresh()) && showTrouble(refusal);
  const state = { ...readAddress(location.hash), file: history.state?.file ?? null };
  clearNotice();
  return go(state, { replace: true, refused });
}
