// Jungle's values under the 30-move rule.

const ORDER = ["win", "draw", "loss"];

/** A value that the count changes keeps the plain one as `withoutRule`, and has no plies. */
function counted(value) {
  const { outcome, plies, clock } = value;
  if (!clock || clock.outcome === outcome) return value;
  return { ...value, outcome: clock.outcome, plies: null, withoutRule: { outcome, plies } };
}

/** A move has a null `clock` if the tables cannot tell what the rule makes of it. */
const isBest = (move) => (move.clock ?? move).best;

/** A probe with the outcomes that stand at its count, and its moves in their order. */
export function underThirtyMoveRule(probe) {
  const moves = probe.moves.map(counted);
  if (!moves.some((move) => move.withoutRule)) return counted(probe);
  const order = (move) => 2 * ORDER.indexOf(move.outcome) + (isBest(move) ? 0 : 1);
  moves.sort((one, other) => order(one) - order(other));
  return { ...counted(probe), moves: moves.map((move) => ({ ...move, best: isBest(move) })) };
}

/** A review whose outcomes are those that its marks rest on, in which the rule has been applied. */
export function reviewUnderThirtyMoveRule(review) {
  const moves = review.moves.map((move) => ({
    ...move,
    ...(move.best_draws_by && { before: "draw", best_plies: null }),
    ...(move.draws_by && { after: "draw", plies: null }),
  }));
  return { ...review, moves };
}
