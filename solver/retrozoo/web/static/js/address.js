// The page's state, and how it is written in the address after "#".
//
// The page is {mode, settings, analysis, play, puzzle, setup}. The last four are the modes' own
// states, of which Explore and Review share `analysis`. Each is null until its mode is first shown,
// and then has at least:
//
//   game   as in game.js
//   moves  the path of the line on the board
//   ply    how many of those moves the board shows
//   view   the player at the bottom
//
// The address has only the state of the mode that is shown. The browser's history has them all.

import { NAME_TAGS, atEndOf, isSamePath, mainPath, newGame, writeGame } from "./game.js";
import { SIDES, YOU, opponentOf } from "./words.js";

const STATE_NAMES = {
  explore: "analysis",
  review: "analysis",
  play: "play",
  puzzles: "puzzle",
  setup: "setup",
};

/** The values that some fields may have, the default first. Any other counts as the default. */
export const CHOICES = {
  mode: Object.keys(STATE_NAMES),
  opponent: ["medium", "easy", "hard", "friend"],
  side: SIDES,
  goal: ["1", "2", "3", "4"],
  view: [null, ...SIDES],
  draw: [null, "accepted", "declined"],
  offer: [null, ...SIDES],
};
const DEFAULTS = {
  position: "dobutsu",
  rules: "standard",
  moves: "",
  ...Object.fromEntries(Object.entries(CHOICES).map(([name, [first]]) => [name, first])),
};

/** The settings are for the next game or puzzle. A seed makes those repeatable. */
export const BLANK_PAGE = {
  mode: DEFAULTS.mode,
  settings: { opponent: DEFAULTS.opponent, side: DEFAULTS.side, goal: DEFAULTS.goal, seed: null },
};

export const stateIn = (page, mode = page.mode) => page[STATE_NAMES[mode]] ?? null;

export const withState = (page, mode, state) => ({ ...page, mode, [STATE_NAMES[mode]]: state });

const isAgainstEngine = (players) => players && players.opponent !== "friend";

const defaultView = (players) => (isAgainstEngine(players) ? players.side : "first");

function namesOf(players) {
  if (!isAgainstEngine(players)) return {};
  const { opponent, side } = players;
  return { [NAME_TAGS[side]]: YOU, [NAME_TAGS[opponentOf(side)]]: `Engine (${opponent})` };
}

/** A mode's state at the end of a game. In Play, the settings become that game's `players`. */
export function newState(mode, fields, { opponent, side }) {
  const players = mode === "play" ? { opponent, side } : null;
  const game = newGame({ ...fields, tags: { ...namesOf(players), ...fields.tags } });
  return { ...atEndOf(game), players, view: defaultView(players) };
}

/**
 * Return the address of a page, without the fields that have their default values.
 *
 * `moves` is the line on the board, so that any program can read the position from a link. `record`
 * has the rest of the game, and repeats the moves only if they have annotations.
 */
export function writeAddress(page) {
  const { mode, settings } = page;
  const { game, moves, ply, view, players, offer, draft, puzzle } = stateIn(page);
  const { position, variant, rules, draw, tags, moves: entries, ...record } = game;
  const { White, Black, ...otherTags } = tags;
  const isAnnotated = entries.some(({ move, san, ...more }) => Object.keys(more).length);
  if (isAnnotated || !isSamePath(mainPath(game), moves)) record.moves = entries;
  if (Object.keys(otherTags).length) record.tags = otherTags;
  const fields = {
    position,
    definition: variant,
    rules,
    moves: moves.join(" "),
    ply: ply === moves.length ? null : ply,
    draw,
    mode,
    view,
    ...players,
    offer,
    draft,
    puzzle,
    goal: mode === "puzzles" ? settings.goal : null,
    seed: settings.seed,
    first: White,
    second: Black,
    record: Object.keys(record).length ? writeGame(record) : null,
  };
  const { White: first, Black: second } = namesOf(players);
  const defaults = { ...DEFAULTS, first, second, view: defaultView(players) };
  const given = Object.entries(fields).filter(
    ([name, value]) => value != null && value !== defaults[name],
  );
  return `#${new URLSearchParams(given)}`.replace(/%(2F|40|2C)/g, decodeURIComponent);
}

/**
 * Return the page with an address applied to it. The server has yet to check the `unchecked` game.
 *
 * If `record` has the moves, the field `moves` only selects the line to show. Otherwise it is the
 * game, and may be in any notation, so it goes to the server as text.
 */
export function readAddress(hash, page) {
  const query = new URLSearchParams(hash.slice(1));
  const field = (name, fallback = DEFAULTS[name] ?? null) => {
    const value = query.get(name);
    return value && (CHOICES[name]?.includes(value) ?? true) ? value : fallback;
  };
  const mode = field("mode", field("draft") ? "setup" : DEFAULTS.mode);
  const kept = mode === "play" ? BLANK_PAGE.settings : page.settings;
  const settings = Object.fromEntries(
    Object.entries(kept).map(([name, value]) => [name, field(name, value)]),
  );
  const [record, losses] = parseRecord(field("record"));
  const tags = { ...record?.tags };
  for (const side of SIDES) if (field(side)) tags[NAME_TAGS[side]] = field(side);
  const start = {
    position: field("position"),
    variant: field("definition"),
    rules: field("rules"),
  };
  const base = newState(mode, { ...record, ...start, draw: field("draw"), tags }, settings);
  const moves = field("moves");
  const state = {
    ...base,
    moves: (record?.moves && moves.match(/\S+/g)) || [],
    ply: /^\d+$/.test(field("ply")) ? Number(field("ply")) : Infinity,
    view: field("view", base.view),
    unchecked: { moves: record?.moves ? null : moves, losses },
  };
  const name = { play: "offer", puzzles: "puzzle", setup: "draft" }[mode];
  const own = name && { [name]: field(name) };
  const analysis = moves && mode !== "play" ? state : page.analysis;
  return withState({ ...page, settings, analysis }, mode, { ...state, ...own });
}

function parseRecord(text) {
  try {
    return [JSON.parse(text), []];
  } catch {
    return [null, ["The link is cut short, so it has only the moves on the board."]];
  }
}
