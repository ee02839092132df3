// Values, moves and players in words.

export const SIDES = ["first", "second"];
export const YOU = "You";

export const opponentOf = (side) => (side === "first" ? "second" : "first");

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const sideName = (side) => `${capital(side)} player`;

export const count = (number, one, many = `${one}s`) => `${number} ${number === 1 ? one : many}`;

export const plies = (number) => count(number, "ply", "plies");

/** "W 5", "L 78" or "D". "W 93?" is a win that the 30-move rule may draw. */
export const shortValue = ({ outcome, plies, is_unknown }) =>
  `${outcome[0].toUpperCase()} ${plies ?? ""}`.trim() + (is_unknown ? "?" : "");

/** "Win in 5", "Loss in 78" or "Draw". A table without distances gives just "Win" or "Loss". */
export function longValue({ outcome, plies, without_rule, is_unknown }) {
  if (without_rule) return `${capital(outcome)} by count`;
  const doubt = is_unknown ? ", unknown by count" : "";
  return capital(outcome) + (plies == null ? "" : ` in ${plies}`) + doubt;
}

/** "You win", or "Ann wins". */
export const conjugate = (name, verb) => `${name} ${verb}${name === YOU ? "" : "s"}`;

/** The move number and the mover of a ply, counted from 0, in a game that starts at a FEN. */
export function turnAt(start, ply) {
  const fields = start.split(" ");
  const half = ply + (fields[1] === "b" ? 1 : 0);
  return { number: Number(fields.at(-1)) + Math.floor(half / 2), mover: SIDES[half % 2] };
}

/** "12." before the first player's move, and "12…" before the second's. */
export function numberAt(start, ply) {
  const { number, mover } = turnAt(start, ply);
  return `${number}${mover === "first" ? "." : "…"}`;
}

/** In running text, only a line's opening move and the first player's moves have a number. */
export const numberInLine = (start, ply, isOpening) =>
  (isOpening || turnAt(start, ply).mover === "first") && numberAt(start, ply);

/** A move for someone who reads no notation: "the giraffe from the hand to b3". */
export function moveInWords(board, { move, san }) {
  const letter = san.match(/^\+?[A-Z]/)?.[0];
  const { name } = board.kinds.find((kind) => kind.letter === letter) ?? { name: "piece" };
  const [from, to] = [move.slice(0, 2), move.slice(2, 4)];
  if (move[1] === "@") return `the ${name} from the hand to ${to}`;
  const effects = [san.includes("x") && "capturing", move.endsWith("+") && "promoting"];
  const more = effects.filter(Boolean).join(" and ");
  return `the ${name} from ${from} to ${to}${more && `, ${more}`}`;
}
