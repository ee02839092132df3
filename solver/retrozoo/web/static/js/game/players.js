// Who plays a game, and how it ended. The names are in its tags, so that they stay with it.

import { SIDES, YOU, opponentOf } from "../words.js";

export const NAME_TAGS = { first: "White", second: "Black" };
export const RESULTS = { first: "1-0", second: "0-1", null: "1/2-1/2" }; // by the winner

/** A player's name, or "" if the game gives none. */
export const nameIn = (game, side) => (game.tags[NAME_TAGS[side]] ?? "").replace(/^\?$/, "");

export const hasNames = (game) => SIDES.some((side) => nameIn(game, side));

/** The side of the person who played a game here against the engine, if one did. */
export const personIn = (game) =>
  SIDES.find(
    (side) => nameIn(game, side) === YOU && /^Engine \(\w+\)$/.test(nameIn(game, opponentOf(side))),
  );

/** The game with the players that Play's settings give it. Two friends go without names. */
export function withPlayers(game, { opponent, side }) {
  const { White, Black, ...tags } = game.tags;
  if (opponent === "friend") return personIn(game) ? { ...game, tags } : game;
  tags[NAME_TAGS[side]] = YOU;
  tags[NAME_TAGS[opponentOf(side)]] = `Engine (${opponent})`;
  return { ...game, tags };
}

/** Whether the moves are somebody's game, to which a move that is only tried must not be added. */
export const isSomeonesGame = ({ game, file }) =>
  Boolean(file || game.result || game.draw === "accepted" || hasNames(game));

export const endedBy = (game, winner, Termination) => ({
  ...game,
  result: RESULTS[winner],
  tags: { ...game.tags, Termination },
});

/** The ending that a game's result states, in the form of /api/game's. */
export function statedEnding({ result, tags }) {
  if (!result) return null;
  const winner = SIDES.find((side) => RESULTS[side] === result) ?? null;
  const cause = tags.Termination?.toLowerCase();
  const reasons = { resignation: "the other has resigned", agreement: "the players agreed" };
  if (Object.hasOwn(reasons, cause)) return { winner, reason: reasons[cause] };
  return { winner, reason: `the record says ${result}${cause ? ` (${cause})` : ""}` };
}
