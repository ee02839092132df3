// Getting the review of the game's main line: at once by the tables, and then by search.

import { Latest, send } from "../api.js";
import { bare, writeGame } from "../game/lines.js";
import { reviewUnderThirtyMoveRule } from "../game/values.js";
import { onNewTables } from "../missing-tables.js";

const asking = new Latest();

/** What is known of the latest game: its `review` or a `refusal`, and what it `awaits`. */
export let known = { question: null };

onNewTables(forget);

export function forget() {
  asking.cancel();
  known = { question: null };
}

/**
 * See that `known` is of this game. `arrived` is called whenever it has changed.
 *
 * Tags, comments and side lines do not bear on a review, so a change to them asks for no new one.
 * If the tables cover no move, the first answer is a refusal, and the search may still judge them.
 */
export function judge({ tags, comments, ...game }, arrived) {
  const question = writeGame({ ...game, moves: game.moves.map(bare) });
  if (known.question === question) return;
  forget();
  known = { question, awaits: game.moves.length ? "tables" : null };
  const learn = (news) => {
    Object.assign(known, { refusal: null, awaits: null }, news);
    arrived();
  };
  const work = async (signal) => {
    const get = (options) =>
      send("sheet/review", question, options, signal).then(reviewUnderThirtyMoveRule);
    const review = await get({ search: false }).catch((error) => {
      if (error.kind !== "missing_table") throw error;
    });
    if (review?.moves.every((move) => move.mark)) return learn({ review });
    learn({ review, awaits: "search" });
    learn({ review: await get({}) });
  };
  if (known.awaits) asking.run(work, (refusal) => learn({ refusal }));
}
