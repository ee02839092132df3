// The server's routes. It alone knows the rules.

/** A refusal, with the server's `kind` of error and the `command` that cures it, if one does. */
export class Refusal extends Error {
  constructor({ error, kind, command }) {
    super(error);
    Object.assign(this, { kind, command });
  }
}

/** Ask a route. Lists are sent as words. An aborted request rejects with its signal's reason. */
export async function ask(route, parameters = {}, options = {}) {
  const given = Object.entries(parameters).filter(([, value]) => value != null);
  const query = new URLSearchParams(given.map(([name, value]) => [name, [value].flat().join(" ")]));
  let response, text;
  try {
    response = await fetch(`api/${route}?${query}`, options);
    text = await response.text();
  } catch {
    options.signal?.throwIfAborted();
    throw new Refusal({
      error: "The server does not answer. Start it again:",
      command: "retrozoo serve",
    });
  }
  options.signal?.throwIfAborted();
  const isJson = response.headers.get("content-type") === "application/json";
  if (response.ok) return isJson ? JSON.parse(text) : text;
  throw new Refusal(isJson ? JSON.parse(text) : { error: `The server refused: ${text}` });
}

/** Work of which only the newest run matters: starting one aborts the one before. */
export class Latest {
  #controller = new AbortController();

  /** Run `work(signal)`, and give a refusal to `refused`. Resolves to whether it was completed. */
  async run(work, refused) {
    this.cancel();
    const { signal } = (this.#controller = new AbortController());
    try {
      await work(signal);
      return true;
    } catch (error) {
      if (signal.aborted) return false;
      if (!(error instanceof Refusal)) throw error;
      refused(error);
      return false;
    }
  }

  cancel() {
    this.#controller.abort();
  }
}
