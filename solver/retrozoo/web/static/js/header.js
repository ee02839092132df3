// The choice of game: buttons for those that have tables, and a menu for the rest.

import { byId, fill, html, segments } from "./dom.js";
import { begin } from "./game/actions.js";
import { catalogue, shown } from "./store.js";

const menu = byId("more-games");

const isCommon = ({ title }) => catalogue.games.some((game) => game.title === title);

function switchTo(chosen) {
  const { position, variant } = catalogue.boards.find(({ title }) => title === chosen);
  if (chosen !== shown.board.title) begin({ position, variant });
}

menu.addEventListener("change", () => switchTo(menu.value));

export function showHeader() {
  const { title } = shown.board;
  const common = catalogue.boards.filter(isCommon).map((board) => [board.title, board.title]);
  segments(byId("games"), common, title, switchTo);
  const others = [...catalogue.boards, shown.board].filter((board) => !isCommon(board));
  const options = [...new Set(others.map((board) => board.title))].map((name) =>
    html("option", {}, name),
  );
  fill(menu, html("option", { value: "", disabled: "" }, "More games"), options);
  menu.value = isCommon(shown.board) ? "" : title;
  menu.classList.toggle("chosen", !isCommon(shown.board));
  document.title = `${title} · retrozoo`;
}
