// What the page shows, and the functions that change it. address.js describes the state.

import { BLANK_PAGE, newState, readAddress, stateIn, withState, writeAddress } from "./address.js";
import { Task, request } from "./api.js";
import { entriesOf, mainPath, withLine } from "./game.js";
import { lookUp } from "./lookup.js";
import { announce, clearError, clearNotice, showError } from "./notices.js";
import { count } from "./words.js";

/** The response of /api/games. It arrives before anything is shown. */
export const catalogue = {};

/** The `page`, its `mode`, that mode's `state`, and all that `lookUp` returns for it. */
export const shown = { page: BLANK_PAGE, board: null };

const loading = new Task();
const listeners = [];
let wanted = BLANK_PAGE; // ahead of shown.page while the server is being asked

export const onChange = (listener) => listeners.push(listener);

export const isSettled = () => wanted === shown.page;

export const stateOf = (mode) => stateIn(wanted, mode);

/**
 * Show another page, unless the server rejects it. Resolves to whether it was shown at once: during
 * an outage it waits in the address until the server is back.
 *
 * `replace` adds no entry to the browser's history. `undo` is a notice with an Undo button.
 */
export function navigate(page, { replace = false, onError = showError, undo = null } = {}) {
  const before = shown.board && shown.page;
  wanted = page;
  const load = async (signal) => {
    setBusy(true);
    if (!catalogue.boards) Object.assign(catalogue, await request("games", {}, { signal }));
    const { losses = [], ...found } = await lookUp(page.mode, stateIn(page), signal);
    wanted = withState(wanted, page.mode, found.state);
    Object.assign(shown, found, { page: wanted, mode: page.mode });
    saveInHistory(wanted, replace);
    clearError();
    if (!replace) clearNotice();
    const notice = [...losses, undo].filter(Boolean).join(" ");
    if (notice) announce(notice, before && !replace && (() => navigate(before)));
    for (const listener of listeners) listener();
    setBusy(false);
  };
  return loading.run(load, (error) => {
    if (error.isOutage && !stateIn(page).unchecked) saveInHistory(page, replace);
    if (!error.isOutage) wanted = shown.page;
    setBusy(false);
    (error.isOutage ? showError : onError)(error);
  });
}

/**
 * Change the state that is shown, and any `settings`. The changes were worked out from what is on
 * the screen, so they replace any change to this mode that is still loading.
 */
export function update(changes, { settings, ...options } = {}) {
  const page = withState(wanted, shown.mode, { ...shown.state, isUntouched: false, ...changes });
  return navigate({ ...page, settings: { ...page.settings, ...settings } }, options);
}

/** Change the view of the game by `change(state)`. These add up, so no key press is lost. */
export function updateView(change) {
  const state = stateIn(wanted);
  clearNotice();
  const next = { ...state, isUntouched: false, ...change(state) };
  return navigate(withState(wanted, wanted.mode, next), { replace: true });
}

/** Record a change that a mode has drawn itself, without asking the server. */
export function recordChange(changes) {
  if (!isSettled()) return;
  shown.state = { ...shown.state, ...changes };
  shown.page = wanted = withState(wanted, shown.mode, shown.state);
  saveInHistory(wanted, true);
}

/** Show a mode as it was left. `others` are changes to the rest of the page. */
export const switchMode = (mode, others) => navigate({ ...wanted, ...others, mode });

/**
 * Give a mode another game, and show it. `changes` apply to its new state, and `others` to the rest
 * of the page. If the mode had a game that may still be wanted, a notice offers to undo this.
 */
export function openGame(mode, game, changes = {}, { others, ...options } = {}) {
  const { settings } = { ...wanted, ...others };
  const state = { ...newState(mode, game, settings), ...changes };
  const left = describeGame(stateOf(mode));
  const undo = left && `This has replaced ${left}.`;
  return navigate({ ...withState(wanted, mode, state), ...others }, { undo, ...options });
}

function describeGame(state) {
  if (state?.file?.games.length > 1) return `a record of ${state.file.games.length} games`;
  if (state?.game.moves.length) return `a game of ${count(state.game.moves.length, "move")}`;
  return state?.draft && "a set-up";
}

/** Begin a game in Play, in which the person has this side. */
export function openPlay(start, side, changes, options) {
  const others = { settings: { ...wanted.settings, side } };
  return openGame("play", start, changes, { others, ...options });
}

/** Analyse some moves from the board, and show the first `shownCount` of them. */
export function tryMoves(entries, shownCount = entries.length) {
  const { game, moves, ply, file } = shown.state;
  const isKnown = entries.every(({ move }, index) => moves[ply + index] === move);
  const line = [...entriesOf(game, moves).slice(0, ply), ...entries];
  return update({ ...(!isKnown && withLine(game, line, Boolean(file))), ply: ply + shownCount });
}

export const goTo = (moves, ply) => update({ moves, ply }, { replace: true });

export const goToMainPly = (ply) => goTo(mainPath(shown.state.game), ply);

/** Ask the server about the same page again. */
export const refresh = () => navigate(wanted, { replace: true });

const setBusy = (busy) => document.querySelector("main").setAttribute("aria-busy", busy);

function saveInHistory(page, replace) {
  const address = writeAddress(page);
  const isNew = !replace && address !== (location.hash || "#");
  try {
    history[isNew ? "pushState" : "replaceState"](page, "", address);
  } catch {
    // Browsers limit how often the address may change. The next change brings it up to date.
  }
}

/** Show the history's entry, or else the address. If that fails, say why over a working board. */
export function followHistory() {
  const saved = { ...BLANK_PAGE, ...(history.state ?? wanted) };
  const page = history.state && stateIn(saved) ? saved : readAddress(location.hash, saved);
  const onError = async (error) => {
    const fallback = shown.board ? shown.page : readAddress("#", saved);
    if (await navigate(fallback, { replace: true })) showError(error);
  };
  clearNotice();
  return navigate(page, { replace: true, onError });
}
