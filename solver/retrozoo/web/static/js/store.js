// The state that is shown, what the server says of it, and the ways to change it.

import { DEFAULTS, readAddress, writeAddress } from "./address.js";
import { Latest, Refusal, ask } from "./api.js";
import { clearTrouble, showTrouble } from "./notices.js";
import { SIDES } from "./words.js";

export const catalogue = await ask("games");

const CHOICES = {
  mode: ["explore", "play", "review", "setup"],
  draw: ["accepted", "declined"],
  opponent: [...catalogue.levels, "friend"],
  side: SIDES,
  view: SIDES,
};
const FRESH = { moves: [], ply: 0, draw: null, first: "", second: "" };

/**
 * `state` is the address's, `game` the catalogue's entry, `now` the answer of /api/game, and
 * `probe` that of /api/probe, or null with the `refusal` if no table gave one.
 */
export const shown = { state: DEFAULTS, game: null, now: null, probe: null, refusal: null };

const loading = new Latest();
const listeners = [];
let wanted = DEFAULTS; // ahead of shown.state while the server is being asked

export const onChange = (listener) => listeners.push(listener);

export const isSettled = () => wanted === shown.state;

/** The parameters that name the game up to the position on the board. */
export const gameSoFar = ({ position, rules, moves, ply } = shown.state) => ({
  position,
  rules,
  moves: moves.slice(0, ply),
});

/** Change the state, unless the server refuses the new one. Resolves to whether it changed. */
export function go(changes, { replace = false, refused = showTrouble } = {}) {
  const state = (wanted = { ...wanted, ...changes });
  setBusy(true);
  const load = async (signal) => {
    Object.assign(shown, await lookUp(state, signal));
    wanted = shown.state;
    const address = writeAddress(wanted);
    if (address !== (location.hash || "#"))
      history[replace ? "replaceState" : "pushState"](null, "", address);
    clearTrouble();
    for (const listener of listeners) listener();
    setBusy(false);
  };
  return loading.run(load, (refusal) => {
    wanted = shown.state;
    setBusy(false);
    refused(refusal);
  });
}

const setBusy = (busy) => document.querySelector("main").setAttribute("aria-busy", busy);

async function lookUp(state, signal) {
  const { position, rules, moves, ply, draw } = state;
  const now = await ask("game", { position, rules, moves, ply, draw }, { signal });
  const game = catalogue.games.find(({ name }) => name === now.game);
  if (!game) {
    const titles = catalogue.games.map(({ title }) => title).join(" and ");
    const command = `retrozoo play ${now.game}`;
    throw new Refusal({
      error: `That is a ${now.game} position, and this page is for ${titles}. To play it in a terminal, run:`,
      command,
    });
  }
  if (now.variant)
    throw new Refusal({
      error: `That is a position of ${now.variant}, and this page draws no variants. To look it up in a terminal, run:`,
      command: `retrozoo probe "${now.position}"`,
    });
  const found = {
    state: {
      ...state,
      position: now.start === game.start ? game.name : now.start,
      rules: now.rules,
      moves: now.moves.map(({ move }) => move),
    },
    game,
    now,
    probe: null,
    refusal: null,
  };
  try {
    if (state.mode !== "play")
      found.probe = await ask("probe", { position: now.position, rules }, { signal });
  } catch (error) {
    if (!(error instanceof Refusal)) throw error;
    found.refusal = error;
  }
  return found;
}

/** Start afresh from a position. */
export const begin = (position, changes = {}, options = {}) =>
  go({ ...FRESH, position, ...changes }, options);

/** Continue from the board with some moves, and show the first `count`. Later moves go, unless they agree. */
export function play(line, { count = line.length, ...options } = {}) {
  const { moves, ply } = shown.state;
  if (line.every((move, at) => moves[ply + at] === move)) return go({ ply: ply + count }, options);
  return go({ moves: [...moves.slice(0, ply), ...line], ply: ply + count, draw: null }, options);
}

export function goToPly(ply) {
  return go({ ply: Math.max(0, Math.min(ply, wanted.moves.length)) }, { replace: true });
}

export const step = (by) => goToPly(wanted.ply + by);

/** Show what the address says. If the server refuses that, say why over a board that works. */
export function followAddress() {
  const refused = async (refusal) => {
    await go({}, { replace: true });
    showTrouble(refusal);
  };
  return go(readAddress(location.hash, CHOICES), { replace: true, refused });
}
