// Telling the user what went wrong, or what was done.

import { byId, fill, html, smallButton } from "./dom.js";
import { capital } from "./words.js";

const TOAST_MS = 2500;
let toastTimer;

export function toast(text, milliseconds = TOAST_MS) {
  fill(byId("toast"), text);
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => fill(byId("toast")), milliseconds);
}

export async function copy(text, what) {
  try {
    await navigator.clipboard.writeText(text);
    toast(`${what} copied`);
  } catch {
    toast(copyBySelection(text) ? `${what} copied` : "The browser does not let this page copy");
  }
}

/** A page from another computer has no navigator.clipboard. */
function copyBySelection(text) {
  const field = html("textarea", { class: "unseen", readonly: "" }, text);
  document.body.append(field);
  field.select();
  const isCopied = document.execCommand("copy");
  field.remove();
  return isCopied;
}

export const commandBox = (command, button) =>
  html(
    "p",
    { class: "command" },
    html("code", {}, command),
    smallButton("Copy", () => copy(command, "Command")),
    button,
  );

/** A refusal's message without its command, and with blanks for the line breaks that it quotes. */
export function plainMessage({ message, command }) {
  const text = command ? message.replace(` ${command}`, "") : message;
  return capital(text.replace(/(\\[nrt])+/g, " "));
}

/** A refusal, with its command set apart for copying, and with "Try again" if that may help. */
export function explain(refusal) {
  const { retry, command } = refusal;
  const again = retry && smallButton("Try again", retry);
  const words = html("p", {}, plainMessage(refusal), " ", !command && again);
  return html("div", { class: "problem" }, words, command && commandBox(command, again));
}

/** A handler that shows a refusal in the element with this id, and brings that into view. */
export const explainIn = (id) => (refusal) => {
  const isRepeat = byId(id).textContent === explain(refusal).textContent;
  fill(byId(id), explain(refusal));
  if (!isRepeat) byId(id).scrollIntoView({ block: "nearest" });
};

export const clearTrouble = () => fill(byId("trouble"));

/** The notice of an outage cannot be closed, since "Try again" is in it. */
export const showTrouble = (refusal) =>
  fill(byId("trouble"), explain(refusal), !refusal.retry && smallButton("Close", clearTrouble));

export const clearNotice = () => fill(byId("notice"));

/** Say what a change has done. `actions` are functions by their buttons' labels. */
export function announce(text, actions) {
  const buttons = Object.entries({ ...actions, Close: clearNotice });
  fill(
    byId("notice"),
    html("p", {}, plainMessage({ message: text })),
    buttons.map(([label, action]) => smallButton(label, action)),
  );
}
