// The page's state, and its spelling in the address after "#".
//
// `moves` is the line on the board, so that any program can read the position from a link. The
// last field, `record`, has what else the game holds, if there is anything.

import { isSamePath, mainPath, newGame, writeGame } from "./game/lines.js";
import { NAME_TAGS, personIn, withPlayers } from "./game/players.js";
import { SIDES } from "./words.js";

const SETTINGS = {
  mode: "explore",
  view: "first", // the player at the bottom
  opponent: "medium",
  side: "first", // the person's, against the engine
  seed: null, // makes the engine's games and the puzzles repeat
  draft: null, // the FEN of an unfinished set-up
  puzzle: null, // its FEN
  goal: "1", // the moves in which the next puzzle is won
};
const USUAL = { position: "dobutsu", rules: "standard", moves: "", ...SETTINGS };

/** What some fields may be. Any other value in a link counts as the usual one. */
export const CHOICES = {
  mode: ["explore", "play", "review", "puzzles", "setup"],
  draw: ["accepted", "declined"],
  opponent: ["easy", "medium", "hard", "friend"],
  side: SIDES,
  view: SIDES,
  goal: ["1", "2", "3", "4"],
};

export const DEFAULTS = Object.freeze({
  game: newGame({ position: USUAL.position }),
  moves: [], // the path of the line on the board
  ply: 0, // how many of them the board shows
  file: null, // the record that the game is one of, {games, at}; too much for the address
  ...SETTINGS,
});

/** In a link to Play, the moves were played by the link's players unless it says otherwise. */
const impliesPlayers = ({ mode, opponent }, hasMoves) =>
  mode === "play" && opponent !== "friend" && hasMoves;

/**
 * The address of a state, without the fields that have their usual values.
 *
 * `record` gets the moves only if the line on the board is not the whole of them: if there are side
 * lines, comments or the like. Where a link would imply players that the game does not have, even
 * an empty `record` is written, to deny them.
 */
export function writeAddress(state) {
  const { position, variant, rules, draw, tags, moves, ...more } = state.game;
  const { White, Black, ...otherTags } = tags;
  const isPlain = moves.every(({ move, san, ...said }) => !Object.keys(said).length);
  if (!isPlain || !isSamePath(mainPath(state.game), state.moves)) more.moves = moves;
  if (Object.keys(otherTags).length) more.tags = otherTags;
  const deniesPlayers = impliesPlayers(state, moves.length) && !personIn(state.game);
  const fields = {
    position,
    definition: variant,
    rules,
    moves: state.moves.join(" "),
    ply: state.ply === state.moves.length ? null : state.ply,
    draw,
    ...Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, state[name]])),
    first: White,
    second: Black,
    record: Object.keys(more).length || deniesPlayers ? writeGame(more) : null,
  };
  const given = Object.entries(fields).filter(
    ([name, value]) => value != null && value !== USUAL[name],
  );
  return `#${new URLSearchParams(given)}`.replace(/%(2F|40|2C)/g, decodeURIComponent);
}

/**
 * The state in an address, with its game still `unchecked` by the server.
 *
 * If `record` has the moves, the field `moves` only picks the line to show. Otherwise it is the
 * game, and may be in any notation, so it goes to the server as text.
 */
export function readAddress(hash) {
  const query = new URLSearchParams(hash.slice(1));
  const field = (name) => {
    const value = query.get(name);
    return value && (CHOICES[name]?.includes(value) ?? true) ? value : (USUAL[name] ?? null);
  };
  const state = Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, field(name)]));
  const [record, losses] = readRecord(field("record"));
  const start = {
    position: field("position"),
    variant: field("definition"),
    rules: field("rules"),
  };
  let game = newGame({ ...record, ...start, draw: field("draw"), tags: { ...record?.tags } });
  for (const [side, tag] of Object.entries(NAME_TAGS))
    if (field(side)) game.tags[tag] = field(side);
  const moves = field("moves");
  if (!record && impliesPlayers(state, moves) && !personIn(game)) game = withPlayers(game, state);
  return {
    ...state,
    game,
    moves: (record?.moves && moves.match(/\S+/g)) || [],
    ply: /^\d+$/.test(field("ply")) ? Number(field("ply")) : Infinity,
    unchecked: { moves: record?.moves ? null : moves, losses },
  };
}

function readRecord(text) {
  try {
    return [JSON.parse(text), []];
  } catch {
    return [null, ["The link is cut short, so it has only the moves on the board."]];
  }
}
