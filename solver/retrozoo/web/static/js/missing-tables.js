// A missing table: the command that builds it, a button if that is quick, and a watch for it.

import { Task, request, sleep } from "./api.js";
import { fill, html, muted, small, smallButton } from "./dom.js";
import { commandBox, errorBox, formatMessage } from "./notices.js";
import { refresh } from "./store.js";
import { capital, count } from "./words.js";

const [WATCH_MS, PROGRESS_MS] = [2000, 400];

const panels = new Map(); // they outlast a redraw, so that a button stays under the finger
const listeners = [];

export const onNewTables = (listener) => listeners.push(listener);

/** Show an error, as a panel if a table is missing. `query` is a query for /api/build. */
export function errorOrBuildPanel(error, query) {
  if (error.kind !== "missing_table" || !error.command) return errorBox(error);
  return buildPanel(error.command, formatMessage(error).replace(/; run:$/, "."), query);
}

/** The panel for some missing tables. `key` is the same for all queries that lack them. */
export function buildPanel(key, message, query) {
  if (!panels.has(key)) panels.set(key, new Panel());
  return panels.get(key).show(message, query);
}

/**
 * While a panel is on the page it polls for what is missing, so it also sees a build in a terminal.
 * When nothing is missing, it refreshes the page. It does that only once, or a table that is there
 * but does not help would refresh the page for ever.
 */
class Panel {
  #element = html("div", { class: "missing" });
  #polling = new Task();
  #hasRefreshed = false; // since the tables were last missing
  #bodyKey = null; // what the body says, so that it is filled only when that changes
  #query;
  #message = muted();
  #body = html("div");

  show(message, query) {
    const isWatched = this.#element.isConnected;
    this.#query = query;
    fill(this.#message, message);
    if (!isWatched) {
      this.#element.replaceChildren(this.#message, this.#body);
      this.#poll("GET");
    }
    return this.#element;
  }

  #poll(method) {
    const watch = async (signal) => {
      do {
        const build = await request("build", this.#query, { method, signal });
        method = "GET";
        if (!build.missing) return this.#refreshOnce();
        this.#hasRefreshed = false;
        this.#update(build);
        await sleep(build.job?.state === "running" ? PROGRESS_MS : WATCH_MS, signal);
      } while (this.#element.isConnected);
    };
    this.#polling.run(watch, (error) => {
      this.#bodyKey = null;
      error.retry ??= () => this.#poll("GET");
      fill(this.#body, errorBox(error));
    });
  }

  #refreshOnce() {
    if (this.#hasRefreshed) return;
    this.#hasRefreshed = true;
    this.#bodyKey = null;
    fill(this.#body);
    for (const listener of listeners) listener();
    refresh();
  }

  #update(build) {
    const { missing, obstacle, job } = build;
    const isRunning = job?.state === "running";
    const key = JSON.stringify(isRunning || [missing, obstacle, job?.error]);
    if (key !== this.#bodyKey)
      fill(this.#body, isRunning ? this.#progress() : this.#waysToBuild(build));
    this.#bodyKey = key;
    if (isRunning && job.percent) this.#body.querySelector("progress").value = job.percent;
  }

  #progress() {
    const bar = html("progress", { max: 100, "aria-label": "Building" });
    const cancel = smallButton("Cancel", () => this.#poll("DELETE"));
    return html("p", { class: "building" }, "Building…", bar, cancel);
  }

  #waysToBuild({ missing, seconds, obstacle, job, command }) {
    const label = missing === 1 ? "Build the table" : "Build the tables";
    const button = html(
      "button",
      { class: "small primary", onclick: () => this.#poll("POST") },
      label,
    );
    const time =
      seconds < 30 ? "under a minute" : `about ${count(Math.ceil(seconds / 60), "minute")}`;
    return [
      job?.error && errorBox({ message: `The build failed: ${job.error}` }),
      obstacle
        ? muted(`${capital(obstacle)}. Run:`)
        : html("p", { class: "building" }, button, small(`${capital(time)}. Or run:`)),
      commandBox(command),
    ];
  }
}
