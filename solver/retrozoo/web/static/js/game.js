// A game as a tree of moves, in the form of the server's "sheet".
//
// A line is {comments?, moves}. Each of its moves is an entry: {move, san, comments?, glyphs?,
// seconds?, variations?}, where the variations are lines to play instead of that move. A game is
// its main line, with a start, rules, tags and any result. A path is all the moves of one line from
// the start, in coordinates. No function here changes the game that it is given.

import { SIDES } from "./words.js";

export const NAME_TAGS = { first: "White", second: "Black" };
export const RESULTS = { first: "1-0", second: "0-1", null: "1/2-1/2" }; // by the winner

export const newGame = (fields) => ({ rules: "standard", tags: {}, moves: [], ...fields });

/** The query for a game's start, or for another position of the same variant and rules. */
export function startOf(game, position = game.position) {
  return { position, variant: game.variant, rules: game.rules };
}

export const mainPath = (game) => game.moves.map(({ move }) => move);

export const isSamePath = (one, other) => `${one}` === `${other}`;

/** The fields of a state that shows a game at the end of its main line. */
export const atEndOf = (game) => ({ game, moves: mainPath(game), ply: game.moves.length });

/** A player's name, or "" if the game gives none. */
export const nameIn = (game, side) => (game.tags[NAME_TAGS[side]] ?? "").replace(/^\?$/, "");

/** Yield each line with its `path`, the `offset` of its first move there, and its `parent`. */
function* linesOf(line, before = [], parent = null) {
  const found = { line, path: [...before, ...mainPath(line)], offset: before.length, parent };
  yield found;
  for (const [at, { variations = [] }] of line.moves.entries())
    for (const other of variations)
      yield* linesOf(other, found.path.slice(0, found.offset + at), found);
}

/** The line that follows a path furthest, with the number of moves that are `shared`. */
export function nearestLine(game, path) {
  let nearest = { shared: -1 };
  for (const found of linesOf(game)) {
    if (isSamePath(found.path, path)) return { ...found, shared: path.length };
    const shared = [...path, null].findIndex((move, at) => move !== found.path[at]);
    if (shared > nearest.shared) nearest = { ...found, shared };
  }
  return nearest;
}

/** The entries along a path. */
export function entriesOf(game, path) {
  let entries = [];
  for (let at = nearestLine(game, path), end = Infinity; at; end = at.offset, at = at.parent)
    entries = [...at.line.moves.slice(0, end - at.offset), ...entries];
  return entries;
}

/** An entry without its annotations. */
export const bare = ({ move, san }) => ({ move, san });

/**
 * Return the game with a line of these moves, and the path that has them.
 *
 * Moves that the game already has are followed. The rest extend the line that ends there, or else
 * branch from it. But the main line of a game that somebody played is never extended. A variation
 * must replace a move, so moves beyond its end become a variation that repeats its last move.
 */
export function withLine(given, entries, isFromRecord) {
  const hasNames = SIDES.some((side) => nameIn(given, side));
  const keepsEnd = isFromRecord || hasNames || given.result || given.draw === "accepted";
  const game = structuredClone(given);
  const path = entries.map(({ move }) => move);
  const nearest = nearestLine(game, path);
  if (nearest.shared === path.length) return { game: given, moves: nearest.path };
  const goesOn = (each) => each.parent && isSamePath(each.path, path.slice(0, nearest.shared));
  const { line, offset, parent } = [...linesOf(game)].find(goesOn) ?? nearest;
  const isAtEnd = nearest.shared === offset + line.moves.length;
  if (isAtEnd && (parent || !keepsEnd || !line.moves.length)) {
    line.moves.push(...entries.slice(nearest.shared).map(bare));
    return { game: parent ? game : withoutResult(game), moves: path };
  }
  const fork = nearest.shared - (isAtEnd ? 1 : 0);
  (line.moves[fork - offset].variations ??= []).push({ moves: entries.slice(fork).map(bare) });
  return { game, moves: path };
}

/**
 * Return the game with a variation promoted to its main line.
 *
 * From the innermost fork outwards, the line changes places with the rest of its parent, and takes
 * over the other variations of that fork. The main line has no room for a comment before a move in
 * its middle, so the line's opening comment goes after its first move.
 */
export function asMainLine(given, path) {
  if (isSamePath(mainPath(given), path)) return given;
  const game = structuredClone(given);
  for (let at = nearestLine(game, path); at.parent; at = at.parent) {
    const { line, parent, offset } = at;
    const [{ variations, ...former }, ...rest] = parent.line.moves.splice(offset - parent.offset);
    const [first] = line.moves;
    const others = [...variations.filter((each) => each !== line), ...(first.variations ?? [])];
    first.variations = [{ moves: [former, ...rest] }, ...others];
    if (line.comments) first.comments = [...line.comments, ...(first.comments ?? [])];
    parent.line.moves.push(...line.moves);
  }
  return withoutResult(game);
}

/** The game without a variation, the path of the line that it left, and the ply where it did. */
export function withoutLine(given, path) {
  const game = structuredClone(given);
  const { line, parent, offset } = nearestLine(game, path);
  const entry = parent.line.moves[offset - parent.offset];
  entry.variations = entry.variations.filter((each) => each !== line);
  if (!entry.variations.length) delete entry.variations;
  return { game, moves: parent.path, ply: offset };
}

/** The game with a move at `ply` as its last. The moves that it replaces become a variation. */
export function withLastMove(game, ply, entry) {
  const [former, ...rest] = game.moves.slice(ply);
  const last = bare(entry);
  if (former) {
    const { variations = [], ...replaced } = former;
    last.variations = [{ moves: [replaced, ...rest] }, ...variations];
  }
  return withoutResult({ ...game, moves: [...game.moves.slice(0, ply), last] });
}

/** A game's result and notes no longer hold once its main line changes. */
export function withoutResult({ result, draw, notes, ...game }) {
  const { Result, Termination, TerminationDetails, ...tags } = game.tags;
  return { ...game, tags };
}

export const withResult = (game, winner, Termination) => ({
  ...game,
  result: RESULTS[winner],
  tags: { ...game.tags, Termination },
});

/** The ending that a game's result states, in the form that /api/game gives. */
export function statedEnding({ result, tags }) {
  if (!result) return null;
  const winner = SIDES.find((side) => RESULTS[side] === result) ?? null;
  const cause = tags.Termination?.toLowerCase();
  const reasons = { resignation: "the other has resigned", agreement: "the players agreed" };
  if (Object.hasOwn(reasons, cause)) return { winner, reason: reasons[cause] };
  return { winner, reason: `the record says ${result}${cause ? ` (${cause})` : ""}` };
}

/** A game as JSON, without the SAN, which the server works out. */
export const writeGame = (game) =>
  JSON.stringify(game, function (name, value) {
    return name === "san" && "move" in this ? undefined : value;
  });
