// Building elements. Text only ever becomes text nodes, so nothing that a user brings is markup.

import { capital } from "./words.js";

export const byId = (id) => document.getElementById(id);

/** An element. Attributes named on… are listeners; null, undefined and false are left out. */
export const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const icon = (name) =>
  svg("svg", { class: "icon" }, svg("use", { href: `static/art/icons.svg#${name}` }));

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes ?? {})) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else setAttribute(element, name, value);
  }
  return fill(element, ...children);
}

export function setAttribute(element, name, value) {
  if (value === false || value == null) element.removeAttribute(name);
  else element.setAttribute(name, value);
}

/** Replace an element's children. If one had the focus, its successor in that place gets it. */
export function fill(element, ...children) {
  const controls = () => [...element.querySelectorAll("button, input")];
  const focused = element.contains(document.activeElement)
    ? controls().indexOf(document.activeElement)
    : -1;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
  return element;
}

/** A row of buttons of which one is pressed. */
export function segments(element, choices, chosen, choose) {
  const button = (value) => {
    const attributes = { "aria-pressed": `${value === chosen}`, onclick: () => choose(value) };
    return html("button", { type: "button", ...attributes }, capital(value));
  };
  fill(element, choices.map(button));
}

/** Unlike `disabled`, this lets a button keep the keyboard's focus. */
export const enable = (id, enabled) => setAttribute(byId(id), "aria-disabled", !enabled && "true");

export function onClick(id, action) {
  byId(id).addEventListener("click", () => byId(id).getAttribute("aria-disabled") || action());
}

/** Make a list one stop for Tab, with the up and down arrows moving within it. */
export function moveFocusByArrows(list) {
  list.addEventListener("keydown", (event) => {
    const step = { ArrowUp: -1, ArrowDown: 1 }[event.key];
    if (!step) return;
    event.preventDefault();
    const buttons = [...list.querySelectorAll("button")];
    buttons[buttons.indexOf(event.target) + step]?.focus();
  });
}

export const smallButton = (label, onclick) =>
  html("button", { type: "button", class: "small", onclick }, label);

export const small = (text) => text && html("small", {}, text);

export const quiet = (...text) => html("p", { class: "quiet" }, text);

/**
 * A click may put another button under the pointer: the opponent's move in a list, or "Accept" in
 * place of "Offer a draw". The second half of a double click is not meant for that one.
 */
export function ignoreStrayClicks() {
  let first = null;
  const check = (event) => {
    const button = event.target.closest("button:not([data-place])");
    if (event.detail === 1) first = button;
    if (event.detail < 2 || !button || button === first) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", check, { capture: true });
}

/** Scroll a list, and not the page, so that one of its items is in the middle. */
export function centreIn(list, item) {
  const top = (element) => element.getBoundingClientRect().top;
  list.scrollTop = item
    ? list.scrollTop + top(item) - top(list) - list.clientHeight / 2 + item.offsetHeight / 2
    : 0;
}
