// The page's whole state, and its spelling in the address after "#".

export const DEFAULTS = Object.freeze({
  position: "dobutsu", // where the game starts
  rules: "standard",
  moves: [],
  ply: 0, // how many of the moves the board shows
  draw: null, // the answer to a draw offer after the last move
  mode: "explore",
  view: "first", // the player at the bottom
  opponent: "medium",
  side: "first", // the person's, against the engine
  seed: null, // makes the engine's games repeat
  first: "", // the players' names
  second: "",
});

export function writeAddress(state) {
  const usual = { ...DEFAULTS, ply: state.moves.length };
  const changed = Object.keys(DEFAULTS).filter((name) => `${state[name]}` !== `${usual[name]}`);
  const query = new URLSearchParams(changed.map((name) => [name, [state[name]].flat().join(" ")]));
  return `#${query}`.replace(/%(2F|40|2C)/g, decodeURIComponent);
}

/** The state in an address. `choices` lists what some fields may be; the server checks the rest. */
export function readAddress(hash, choices) {
  const state = { ...DEFAULTS };
  const query = new URLSearchParams(hash.slice(1));
  for (const [name, value] of query) {
    if (Object.hasOwn(DEFAULTS, name) && (choices[name]?.includes(value) ?? true))
      state[name] = value;
  }
  state.moves = query.get("moves")?.match(/\S+/g) ?? [];
  state.ply = Math.min(
    state.moves.length,
    /^\d+$/.test(query.get("ply")) ? query.get("ply") : Infinity,
  );
  return state;
}
