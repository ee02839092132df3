// A missing table: the command that builds it, a button if that is quick, and a watch for it.

import { Latest, ask, pause } from "./api.js";
import { fill, html, quiet, small, smallButton } from "./dom.js";
import { commandBox, explain, plainMessage } from "./notices.js";
import { refresh } from "./store.js";
import { capital, count } from "./words.js";

const [WATCH_MS, PROGRESS_MS] = [2000, 400];

const panels = new Map(); // they outlast a redraw, so that a button stays under the finger
const listeners = [];

export const onNewTables = (listener) => listeners.push(listener);

/** Explain a refusal, with a panel if a table is missing. `subject` is a query for /api/build. */
export function explainWithBuild(refusal, subject) {
  if (refusal.kind !== "missing_table" || !refusal.command) return explain(refusal);
  return buildPanel(refusal.command, plainMessage(refusal).replace(/; run:$/, "."), subject);
}

/** The panel for some missing tables. `key` is the same for all subjects that lack them. */
export function buildPanel(key, message, subject) {
  if (!panels.has(key)) panels.set(key, new Panel());
  return panels.get(key).show(message, subject);
}

/**
 * While a panel is on the page, it keeps asking what is missing, so it sees a build from a terminal
 * as it sees its own. When nothing is, it refreshes the page. It does that only once, or a table
 * that is there but does not help would refresh the page for ever.
 */
class Panel {
  #element = html("div", { class: "missing" });
  #asking = new Latest();
  #hasRefreshed = false; // the page, since the tables have been there
  #showing = null; // what the body says, so that it is filled only when that changes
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
        const build = await ask("build", this.#subject, { method, signal });
        method = "GET";
        if (!build.missing) return this.#refreshOnce();
        this.#hasRefreshed = false;
        this.#update(build);
        await pause(build.job?.state === "running" ? PROGRESS_MS : WATCH_MS, signal);
      } while (this.#element.isConnected);
    };
    this.#asking.run(watch, (refusal) => {
      this.#showing = null;
      refusal.retry ??= () => this.#ask("GET");
      fill(this.#body, explain(refusal));
    });
  }

  #refreshOnce() {
    if (this.#hasRefreshed) return;
    this.#hasRefreshed = true;
    this.#showing = null;
    fill(this.#body);
    for (const listener of listeners) listener();
    refresh();
  }

  #update(build) {
    const { missing, obstacle, job } = build;
    const isRunning = job?.state === "running";
    const look = JSON.stringify(isRunning || [missing, obstacle, job?.error]);
    if (look !== this.#showing)
      fill(this.#body, isRunning ? this.#progress() : this.#waysToBuild(build));
    this.#showing = look;
    if (isRunning && job.percent) this.#body.querySelector("progress").value = job.percent;
  }

  #progress() {
    const bar = html("progress", { max: 100, "aria-label": "Building" });
    const cancel = smallButton("Cancel", () => this.#ask("DELETE"));
    return html("p", { class: "building" }, "Building…", bar, cancel);
  }

  #waysToBuild({ missing, seconds, obstacle, job, command }) {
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
        : html("p", { class: "building" }, button, small(`${capital(time)}. Or run:`)),
      commandBox(command),
    ];
  }
}
