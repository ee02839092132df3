// Helpers for the DOM. Text only ever becomes text nodes, so a user's input is never markup.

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

/** Replace an element's children. If one had the focus, the one that replaces it gets it. */
export function fill(element, ...children) {
  const controls = () => [...element.querySelectorAll("button, input")];
  const focused = element.contains(document.activeElement)
    ? controls().indexOf(document.activeElement)
    : -1;
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  if (focused >= 0) (controls()[focused] ?? controls().at(-1))?.focus({ preventScroll: true });
  return element;
}

/** Fill an element with a row of buttons, of which one is pressed. */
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

export const muted = (...text) => html("p", { class: "muted" }, text);

/**
 * A click may put another button under the pointer: the opponent's move in a list, or "Accept" in
 * place of "Offer a draw". The second half of a double click is not meant for that one.
 */
export function ignoreStrayClicks() {
  let first = null;
  const check = (event) => {
    const button = event.target.closest("button:not([data-location])");
    if (event.detail === 1) first = button;
    if (event.detail < 2 || !button || button === first) return;
    event.preventDefault();
    event.stopPropagation();
  };
  addEventListener("click", check, { capture: true });
}

/**
 * Return a function that says whether a paste into a text box should replace all its text. It
 * should, unless it is part of an edit: after typing, or over some of the text.
 */
export function watchForEdits(box) {
  let typed = null; // the text as the user last left it by typing
  box.addEventListener("input", ({ inputType }) => {
    if (inputType !== "insertFromPaste" || typed !== null) typed = box.value;
  });
  box.form.addEventListener("submit", () => (typed = null));
  return () => {
    const selected = box.selectionEnd - box.selectionStart;
    if (typed !== box.value || selected === box.value.length) typed = null;
    return typed === null && (selected === 0 || selected === box.value.length);
  };
}

/** Read a value that outlasts the visit. Some browsers forbid that, and then there is none. */
export function loadPreference(name) {
  try {
    return localStorage.getItem(`retrozoo-${name}`);
  } catch {
    return null;
  }
}

export function savePreference(name, value) {
  try {
    localStorage.setItem(`retrozoo-${name}`, value);
  } catch {}
}

/** Scroll a list, and not the page, so that one of its items is in the middle. */
export function centreIn(list, item) {
  const top = (element) => element.getBoundingClientRect().top;
  list.scrollTop = item
    ? list.scrollTop + top(item) - top(list) - list.clientHeight / 2 + item.offsetHeight / 2
    : 0;
}
