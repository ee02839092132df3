// Jungle's values under the 30-move rule.

const ORDER = ["win", "draw", "loss"];

/** A value that the count changes keeps the plain one as `ifUnlimited`, and has no plies. */
function counted(value) {
  const { outcome, plies, clock } = value;
  if (!clock || clock.outcome === outcome) return value;
  return { ...value, outcome: clock.outcome, plies: null, ifUnlimited: { outcome, plies } };
}

/** A probe with the outcomes that stand at its count, and its moves in their order. */
export function underTheCount(probe) {
  const moves = probe.moves.map(counted);
  if (!moves.some((move) => move.ifUnlimited)) return counted(probe);
  const place = (move) => 2 * ORDER.indexOf(move.outcome) + (move.clock.best ? 0 : 1);
  moves.sort((one, other) => place(one) - place(other));
  return { ...counted(probe), moves: moves.map((move) => ({ ...move, best: move.clock.best })) };
}
