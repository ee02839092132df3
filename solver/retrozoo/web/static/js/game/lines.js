// A game's moves, as in the server's "sheet". A line is {comments?, moves}. Each of its moves is an
// entry: {move, san, comments?, glyphs?, seconds?, variations?}. The variations are side lines, to
// play instead of that move. A game is its main line, with a start, rules, tags and any result.
//
// A path is all the moves of one line from the game's start, in coordinates. No function here
// changes the game that it is given.

export const newGame = (fields) => ({ rules: "standard", tags: {}, moves: [], ...fields });

/** A game's start as the routes take it, or another position of the same variant and rules. */
export function startOf(game, position = game.position) {
  return { position, variant: game.variant, rules: game.rules };
}

export const mainPath = (game) => game.moves.map(({ move }) => move);

export const isSamePath = (one, other) => `${one}` === `${other}`;

/** Each line with its `path`, the `offset` of its first move there, and its `parent`. */
function* linesOf(line, before = [], parent = null) {
  const found = { line, path: [...before, ...mainPath(line)], offset: before.length, parent };
  yield found;
  for (const [at, { variations = [] }] of line.moves.entries())
    for (const other of variations)
      yield* linesOf(other, found.path.slice(0, found.offset + at), found);
}

/** Which of `linesOf` follows a path furthest, and how many moves they `share`. */
export function nearestLine(game, path) {
  let nearest = { share: -1 };
  for (const found of linesOf(game)) {
    if (isSamePath(found.path, path)) return { ...found, share: path.length };
    const share = [...path, null].findIndex((move, at) => move !== found.path[at]);
    if (share > nearest.share) nearest = { ...found, share };
  }
  return nearest;
}

/** The moves of a path, each with what is said of it. */
export function entriesOf(game, path) {
  let entries = [];
  for (let at = nearestLine(game, path), end = Infinity; at; end = at.offset, at = at.parent)
    entries = [...at.line.moves.slice(0, end - at.offset), ...entries];
  return entries;
}

/** A move without what is said of it. */
export const bare = ({ move, san }) => ({ move, san });

/**
 * The game with a line of these moves, and the path that has them.
 *
 * Moves that the game has already are followed. The rest lengthen the line that ends there, or
 * else fork from it. A side line can only stand in place of a move, so with `keepsEnd`, moves
 * beyond the main line's end become a side line that repeats its last move.
 */
export function withLine(given, entries, keepsEnd) {
  const game = structuredClone(given);
  const path = entries.map(({ move }) => move);
  const nearest = nearestLine(game, path);
  if (nearest.share === path.length) return { game: given, moves: nearest.path };
  const goesOn = (each) => each.parent && isSamePath(each.path, path.slice(0, nearest.share));
  const { line, offset, parent } = [...linesOf(game)].find(goesOn) ?? nearest;
  const isAtEnd = nearest.share === offset + line.moves.length;
  if (isAtEnd && (parent || !keepsEnd || !line.moves.length)) {
    line.moves.push(...entries.slice(nearest.share).map(bare));
    return { game: parent ? game : withoutResult(game), moves: path };
  }
  const fork = nearest.share - (isAtEnd ? 1 : 0);
  (line.moves[fork - offset].variations ??= []).push({ moves: entries.slice(fork).map(bare) });
  return { game, moves: path };
}

/**
 * The game with a side line as its main line.
 *
 * From the innermost fork outwards, the line changes places with the rest of its parent, and takes
 * over the other side lines of that fork. The main line has no room for a comment before a move in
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

/** The game without a side line, the path of the line that it left, and the ply where it did. */
export function withoutLine(given, path) {
  const game = structuredClone(given);
  const { line, parent, offset } = nearestLine(game, path);
  const entry = parent.line.moves[offset - parent.offset];
  entry.variations = entry.variations.filter((each) => each !== line);
  if (!entry.variations.length) delete entry.variations;
  return { game, moves: parent.path, ply: offset };
}

/** The game with a move at `ply` as its last. The moves that it replaces become a side line. */
export function withLastMove(game, ply, entry) {
  const [former, ...rest] = game.moves.slice(ply);
  const last = bare(entry);
  if (former) {
    const { variations = [], ...replaced } = former;
    last.variations = [{ moves: [replaced, ...rest] }, ...variations];
  }
  return withoutResult({ ...game, moves: [...game.moves.slice(0, ply), last] });
}

/** The game with a comment after its last move. */
export function withComment(game, text) {
  const last = game.moves.at(-1);
  const commented = { ...last, comments: [...(last.comments ?? []), text] };
  return { ...game, moves: [...game.moves.slice(0, -1), commented] };
}

/** What was said of a game's end no longer holds once its main line changes. */
export function withoutResult({ result, draw, notes, ...game }) {
  const { Result, Termination, TerminationDetails, ...tags } = game.tags;
  return { ...game, tags };
}

/** A game as JSON, without what the server can work out. */
export const writeGame = (game) =>
  JSON.stringify(game, function (name, value) {
    return name === "san" && "move" in this ? undefined : value;
  });
