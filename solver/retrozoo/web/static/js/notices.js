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

/**
 * A server's message for the page. That leaves out its command, the FEN in which a move is illegal,
 * and advice that only applies on the command line.
 */
export function formatMessage({ message, command }) {
  const text = (command ? message.replace(` ${command}`, "") : message)
    .replace(/(\\[nrt])+/g, " ")
    .replace(/ \([^()]*(?: --\w|retrozoo )[^()]*\)|, or name \w+ encoding with --encoding/g, "")
    .replace(/ in \S+\/\S+ [wb](?: - - \d+ \d+)?(?=[:;])/g, "");
  return capital(text);
}

/** An error, with its command set apart for copying, and with "Try again" if that may help. */
export function errorBox(error) {
  const { retry, command } = error;
  const again = retry && smallButton("Try again", retry);
  const words = html("p", {}, formatMessage(error), " ", !command && again);
  return html("div", { class: "problem" }, words, command && commandBox(command, again));
}

/** Put something into the element with this id, and scroll to it if it is new. */
export function reveal(id, content) {
  const before = byId(id).textContent;
  if (fill(byId(id), content).textContent !== before) byId(id).scrollIntoView({ block: "nearest" });
}

export const showErrorIn = (id) => (error) => reveal(id, errorBox(error));

export const clearError = () => fill(byId("error"));

/** The notice of an outage cannot be closed, since "Try again" is in it. */
export const showError = (error) =>
  fill(byId("error"), errorBox(error), !error.retry && smallButton("Close", clearError));

export const clearNotice = () => fill(byId("notice"));

/** Say what a change has done, with a button to `undo` it if that is given. */
export function announce(message, undo) {
  const buttons = [undo && smallButton("Undo", undo), smallButton("Close", clearNotice)];
  fill(byId("notice"), html("p", {}, formatMessage({ message })), buttons);
}
