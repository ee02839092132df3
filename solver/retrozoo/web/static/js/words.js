// Values and players in words.

export const SIDES = ["first", "second"];

export const opponentOf = (side) => (side === "first" ? "second" : "first");

export const capital = (text) => text[0].toUpperCase() + text.slice(1);

export const plies = (number) => `${number} ${number === 1 ? "ply" : "plies"}`;

/** "W 5", "L 78" or "D". */
export const shortValue = (value) =>
  `${value.outcome[0].toUpperCase()} ${value.plies ?? ""}`.trim();

/** "Win in 5", "Loss in 78" or "Draw". */
export const longValue = (value) =>
  capital(value.outcome) + (value.plies == null ? "" : ` in ${value.plies}`);

/** The number of the move that holds a ply, counted from 0, when `opener` moved first. */
export const moveNumber = (ply, opener) => Math.floor((ply + SIDES.indexOf(opener)) / 2) + 1;

export const moverAt = (ply, opener) => (ply % 2 ? opponentOf(opener) : opener);

export function playerName({ mode, opponent, side, ...names }, player) {
  if (mode === "play" && opponent !== "friend")
    return player === side ? "You" : `Engine (${opponent})`;
  return names[player] || `${capital(player)} player`;
}
