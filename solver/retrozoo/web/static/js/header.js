// The choice of game: buttons for those that have tables, and a menu for the rest.

import { byId, fill, html, segments } from "./dom.js";
import { begin } from "./game/actions.js";
import { catalogue, shown } from "./store.js";

const menu = byId("more-games");

const hasButton = ({ title }) => catalogue.games.some((game) => game.title === title);

function switchTo(chosen) {
  if (chosen === shown.board.title) return;
  const { position, variant } = catalogue.boards.find(({ title }) => title === chosen);
  begin({ position, variant });
}

menu.addEventListener("change", () => switchTo(menu.value));

export function showHeader() {
  const { title } = shown.board;
  const titles = catalogue.boards.filter(hasButton).map((board) => board.title);
  segments(byId("games"), titles, title, switchTo);
  const others = [...catalogue.boards, shown.board].filter((board) => !hasButton(board));
  const options = [...new Set(others.map((board) => board.title))].map((name) =>
    html("option", {}, name),
  );
  fill(menu, html("option", { value: "", disabled: "" }, "More games"), options);
  menu.value = hasButton(shown.board) ? "" : title;
  menu.classList.toggle("chosen", !hasButton(shown.board));
  document.title = `${title} · retrozoo`;
}
