// The server's routes. It alone knows the rules.

const RETRY_MS = 2000;

/**
 * A refusal, with the server's `kind` of error and the `command` that cures it, if one does.
 * After an outage, the same request may yet succeed, and `retry` makes it again.
 */
class Refusal extends Error {
  constructor({ error, kind, command }) {
    super(error);
    Object.assign(this, { kind, command, isOutage: ["no_answer", "failure"].includes(kind) });
  }
}

/** Whether the server has answered, and said no. */
export const isRefused = (error) => error instanceof Refusal && !error.isOutage;

/** Ask a route. Lists are sent as words. An aborted request rejects with its signal's reason. */
export async function ask(route, parameters = {}, options = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, [value].flat().join(" ")]));
  let response, text, answer;
  try {
    response = await fetch(`api/${route}?${query}`, options);
    text = await response.text();
    answer = response.headers.get("content-type") === "application/json" ? JSON.parse(text) : text;
  } catch {
    options.signal?.throwIfAborted();
    throw new Refusal({
      error: "The server does not answer. If it has stopped, start it again:",
      kind: "no_answer",
      command: "retrozoo serve",
    });
  }
  options.signal?.throwIfAborted();
  if (response.ok) return answer;
  if (response.status < 500 && answer?.error) throw new Refusal(answer);
  throw new Refusal({ error: `The server failed: ${text || response.status}`, kind: "failure" });
}

/** Post a text of JSON to a route. */
export const send = (route, body, parameters, signal) =>
  ask(route, parameters, {
    method: "POST",
    headers: { "Content-Type": "application/json" },
    body,
    signal,
  });

/** Work of which only the newest run matters: starting one aborts the one before. */
export class Latest {
  #controller = new AbortController();
  #timer;

  /**
   * Run `work(signal)`, and give a refusal to `refused`. Resolves to whether it was completed.
   * While the server does not answer, the work is tried again and again.
   */
  async run(work, refused) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      await work(signal);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      if (!(error instanceof Refusal)) throw error;
      if (error.isOutage) error.retry = () => signal.aborted || this.run(work, refused);
      if (error.kind === "no_answer") this.#timer = setTimeout(error.retry, RETRY_MS);
      refused(error);
      return false;
    }
  }

  cancel() {
    clearTimeout(this.#timer);
    this.#controller.abort();
  }
}

/** Wait, unless the work is aborted meanwhile. */
export async function pause(milliseconds, signal) {
  await new Promise((resolve) => setTimeout(resolve, milliseconds));
  signal.throwIfAborted();
}
