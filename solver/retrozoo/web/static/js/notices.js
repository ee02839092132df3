// Telling the user what went wrong, or what was done.

import { byId, fill, html } from "./dom.js";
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
    toast("The browser does not let this page copy");
  }
}

/** A refusal's message, with its command set apart for copying. */
export function explain({ message, command }, style = "problem") {
  return html(
    "div",
    { class: style },
    html("p", {}, capital(command ? message.replace(` ${command}`, "") : message)),
    command &&
      html(
        "p",
        { class: "command" },
        html("code", {}, command),
        html(
          "button",
          { type: "button", class: "small", onclick: () => copy(command, "Command") },
          "Copy",
        ),
      ),
  );
}

/** A handler that shows a refusal in the element with this id. */
export const explainIn = (id) => (refusal) => fill(byId(id), explain(refusal));

export const clearTrouble = () => fill(byId("trouble"));

export function showTrouble(refusal) {
  fill(
    byId("trouble"),
    explain(refusal),
    html("button", { class: "small", onclick: clearTrouble }, "Close"),
  );
}
