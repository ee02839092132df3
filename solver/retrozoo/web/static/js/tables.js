// A missing table: the command that builds it, a button if that is quick, and a watch for it.

import { Latest, ask, pause } from "./api.js";
import { fill, html, quiet, smallButton } from "./dom.js";
import { commandLine, explain, plainMessage } from "./notices.js";
import { refresh } from "./store.js";
import { capital, count } from "./words.js";

const [WATCH_MS, PROGRESS_MS] = [2000, 400];

const panels = new Map(); // they outlast a redraw, so that a button stays under the finger
const listeners = [];

export const onNewTables = (listener) => listeners.push(listener);

/** Any refusal. `subject` has the parameters of /api/build, in case a table is missing. */
export function explainOrOffer(refusal, subject) {
  if (refusal.kind !== "missing_table" || !refusal.command) return explain(refusal);
  return offerTables(refusal.command, plainMessage(refusal).replace(/; run:$/, "."), subject);
}

/** The panel for some missing tables. `key` is the same for all subjects that lack the same ones. */
export function offerTables(key, message, subject) {
  if (!panels.has(key)) panels.set(key, new Panel());
  return panels.get(key).show(message, subject);
}

/**
 * While a panel is on the page, it keeps asking what is missing, and so sees a build from a terminal
 * as it sees its own. Once nothing is, the page is drawn again. That happens only once, or a table
 * that is there but does not help would have it drawn for ever.
 */
class Panel {
  #element = html("div", { class: "missing" });
  #asking = new Latest();
  #hasTold = false; // that the tables are there
  #drawn = null;
  #subject;
  #message = quiet();
  #body = html("div");

  show(message, subject) {
    const isWatched = this.#element.isConnected;
    this.#subject = subject;
    fill(this.#message, message);
    if (!isWatched) {
      this.#element.replaceChildren(this.#message, this.#body);
      this.#ask("GET");
    }
    return this.#element;
  }

  #ask(method) {
    const watch = async (signal) => {
      do {
        const offer = await ask("build", this.#subject, { method, signal });
        method = "GET";
        if (!offer.missing && this.#hasTold) return;
        if ((this.#hasTold = !offer.missing)) return this.#tell();
        this.#draw(offer);
        await pause(offer.job?.state === "running" ? PROGRESS_MS : WATCH_MS, signal);
      } while (this.#element.isConnected);
    };
    this.#asking.run(watch, (refusal) => {
      this.#drawn = null;
      refusal.retry ??= () => this.#ask("GET");
      fill(this.#body, explain(refusal));
    });
  }

  #tell() {
    this.#drawn = null;
    fill(this.#body);
    for (const listener of listeners) listener();
    refresh();
  }

  #draw({ missing, seconds, obstacle, job, command }) {
    const isRunning = job?.state === "running";
    const look = JSON.stringify(isRunning || [missing, obstacle, job?.error]);
    if (look !== this.#drawn)
      fill(
        this.#body,
        isRunning ? this.#progress() : this.#offer(missing, seconds, obstacle, job, command),
      );
    this.#drawn = look;
    if (isRunning && job.percent) this.#body.querySelector("progress").value = job.percent;
  }

  #progress() {
    const bar = html("progress", { max: 100, "aria-label": "Building" });
    return html(
      "p",
      { class: "building" },
      "Building…",
      bar,
      smallButton("Cancel", () => this.#ask("DELETE")),
    );
  }

  #offer(missing, seconds, obstacle, job, command) {
    const label = missing === 1 ? "Build the table" : "Build the tables";
    const button = html(
      "button",
      { class: "small primary", onclick: () => this.#ask("POST") },
      label,
    );
    const time =
      seconds < 30 ? "under a minute" : `about ${count(Math.ceil(seconds / 60), "minute")}`;
    return [
      job?.error && explain({ message: `The build failed: ${job.error}` }),
      obstacle
        ? quiet(`${capital(obstacle)}. Run:`)
        : html("p", { class: "building" }, button, html("small", {}, `${capital(time)}. Or run:`)),
      commandLine(command),
    ];
  }
}
