// Showing a position on the board, and turning gestures into its moves.

import { request } from "./api.js";
import { showScene, slide } from "./board/board.js";
import { takeDragged } from "./board/gestures.js";
import { moveEnds, pieceAt } from "./board/locations.js";
import { drawPiece, ownerOf } from "./board/pieces.js";
import { byId, fill, html } from "./dom.js";
import { startOf } from "./game.js";
import { toast } from "./notices.js";
import { endingHere, playerName } from "./status.js";
import { isSettled, shown, tryMoves } from "./store.js";
import { SIDES, capital, opponentOf } from "./words.js";

const REASON_MS = 4000;

let before = {}; // the start and the ply that the board showed last

/**
 * Show a response of /api/game, after the moves `played`. `onMove` gets whichever of the `moves` is
 * made on the board; they may have values. The other fields are those of a scene.
 */
export function showPosition({ now, played, moves, onMove, ...rest }) {
  const options = moves.map((move) => ({ ...move, ...moveEnds(move.move, now.to_move) }));
  const lastMover = opponentOf(now.to_move);
  const last = played.length > 0 && moveEnds(played.at(-1), lastMover);
  showScene({
    board: shown.board,
    pieces: now.pieces,
    hands: now.hands,
    toMove: now.to_move,
    isOver: Boolean(now.ending),
    last: last ? [last.from, last.to] : [],
    warnings: [now.threatened, now.intruder],
    options(location) {
      const piece = moves.length && pieceAt(now.pieces, location);
      const isMovers = piece && ownerOf(piece) === now.to_move;
      return isMovers ? options.filter(({ from }) => from === location) : null;
    },
    put(from, to) {
      const ways = options.filter((option) => option.from === from && option.to === to);
      const make = (option) => isSettled() && onMove(option);
      if (ways.length > 1) choosePromotion(now.pieces[from], ways, make);
      else make(ways[0]);
    },
    reject: (from, to) => explainIllegal(now, from, to),
    ...rest,
  });
  const isNextPly = before.start === now.start && before.ply === played.length - 1;
  if (!takeDragged() && isNextPly) slide(last, lastMover);
  before = { start: now.start, ply: played.length };
}

/** Show the game's current position. Its moves have values if the position was probed. */
export function showGame({
  arrows = [],
  movable = true,
  onMove = (move) => tryMoves([move]),
} = {}) {
  const { state, now, probe } = shown;
  showPosition({
    now,
    played: state.moves.slice(0, state.ply),
    moves: now.ending || !movable ? [] : (probe?.moves ?? now.legal_moves),
    onMove,
    view: state.view,
    names: SIDES.map(playerName),
    arrows,
    isOver: Boolean(endingHere()),
  });
}

export const bestArrows = (probe) =>
  probe?.moves.slice(0, 1).map(({ move, outcome }) => ({ move, style: outcome })) ?? [];

/** The server's error for an illegal move ends with the reason. */
function explainIllegal(now, from, to) {
  const moves = from in now.pieces ? from + to : `${pieceAt({}, from).toUpperCase()}@${to}`;
  request("game", { ...startOf(shown.state.game, now.position), moves }).catch(({ message }) => {
    const reason = message.split(/ is not legal in [^:]*: /)[1];
    if (reason) toast(`${capital(reason)}.`, REASON_MS);
  });
}

/** `ways` are the move with and without its promotion. Esc or Cancel makes neither. */
function choosePromotion(symbol, ways, choose) {
  const button = (promotes, label) => {
    const way = ways.find(({ move }) => move.endsWith("+") === promotes);
    const piece = drawPiece(shown.board, promotes ? `+${symbol}` : symbol);
    return html("button", { onclick: () => choose(way) }, piece, label);
  };
  fill(byId("promotions"), button(true, "Promote"), button(false, "Do not promote"));
  byId("promotion").showModal();
}
