// Jungle's values under the 30-move rule.

const ORDER = ["win", "draw", "loss"];

/** A value that the count changes keeps the plain one as `withoutRule`, and has no plies. */
function counted(value) {
  const { outcome, plies, clock } = value;
  if (!clock || clock.outcome === outcome) return value;
  return { ...value, outcome: clock.outcome, plies: null, withoutRule: { outcome, plies } };
}

/** A probe with the outcomes that stand at its count, and its moves in their order. */
export function underThirtyMoveRule(probe) {
  const moves = probe.moves.map(counted);
  if (!moves.some((move) => move.withoutRule)) return counted(probe);
  const order = (move) => 2 * ORDER.indexOf(move.outcome) + (move.clock.best ? 0 : 1);
  moves.sort((one, other) => order(one) - order(other));
  return { ...counted(probe), moves: moves.map((move) => ({ ...move, best: move.clock.best })) };
}
