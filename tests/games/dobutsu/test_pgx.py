"""Against pgx's animal_shogi. The slow test needs the `pgx` extra."""

import numpy as np
import pytest

import retrozoo
from retrozoo import dobutsu


def test_an_observation_of_the_second_player_is_turned_round():
    """The planes that pgx 2.6.0 sets after action 42, b2b3, but for those of the history."""
    planes = np.zeros((4, 3, 194), np.float32)
    for rank, file, plane in [
        (0, 0, 7),
        (0, 1, 8),
        (0, 2, 6),
        (2, 1, 5),
        (3, 0, 1),
        (3, 1, 3),
        (3, 2, 2),
    ]:
        planes[rank, file, plane] = 1
    planes[:, :, [16, 192]] = 1
    assert dobutsu.unpack(dobutsu.from_pgx(planes)) == [dobutsu.Position.start().play("b2b3")]
    with pytest.raises(retrozoo.InvalidInputError, match="194"):
        dobutsu.from_pgx(planes[:, :, :22])
    with pytest.raises(retrozoo.InvalidInputError, match="two pieces"):
        dobutsu.from_pgx(planes + 1)


def can_take_the_lion(position):
    lions = [square for square, piece in position.pieces().items() if piece in "Ll"]
    return any(move.target in lions for move in position.legal_moves())


@pytest.mark.slow
def test_actions_and_positions_agree_along_200_random_games(tables):
    pgx, jax = pytest.importorskip("pgx"), pytest.importorskip("jax")
    environment, random = pgx.make("animal_shogi"), np.random.default_rng(0)
    step = jax.jit(jax.vmap(environment.step))
    state = jax.jit(jax.vmap(environment.init))(jax.random.split(jax.random.PRNGKey(0), 200))
    games = dict.fromkeys(range(200), dobutsu.Position.start())
    ways, decided = set(), 0
    while games:
        packed, masks = dobutsu.from_pgx(state), np.asarray(state.legal_action_mask)
        over, rewards, movers = map(
            np.asarray, (state.terminated, state.rewards, state.current_player)
        )
        best = tables.move_values_many(packed).best
        actions = np.argmax(masks * random.random(masks.shape), axis=1)
        for row, position in list(games.items()):
            assert dobutsu.unpack(packed[[row]]) == [position]
            if over[row]:
                if rewards[row, movers[row]] < 0:  # to a try, or mated
                    assert tables.probe(position) <= retrozoo.Value(retrozoo.LOSS, 2)
                    decided += 1
                del games[row]
                continue
            safe = [m for m in position.legal_moves() if not can_take_the_lion(position.play(m))]
            assert sorted(dobutsu.action_of(position, m) for m in safe) == [
                *np.flatnonzero(masks[row])
            ]
            assert (best[row] & masks[row]).any()
            games[row] = position.play(dobutsu.move_of(position, actions[row]))
            ways.add(actions[row] // 12)
        state = step(state, actions)
    assert len(ways) == 11 and decided > 150
