// Talking to tao, and knowing whether it is there.

import { change, refreshNow, t, tell, ui } from "./state.js";

/** tao answered, and said no. */
export class Refusal extends Error {
  /** @param {{ error: string, code: string | null }} answer */
  constructor({ error, code }) {
    super(error);
    this.code = code;
  }
}

/**
 * @template {keyof Answers} Call
 * @param {Call} call @param {object} [details]
 * @returns {Promise<Answers[Call]>}
 */
export async function ask(call, details) {
  const body = JSON.stringify({ call, language: ui.language, ...details });
  let response;
  let answer;
  try {
    response = await fetch(`/api${location.search}`, { method: "POST", body });

    answer = await response.json();
  } catch {
    // A later server on this port has another key, and refuses in plain text.
    throw lose(response?.status === 403 ? "expired" : "offline");
  }
  if (ui.connection !== "live") change({ connection: "live" });
  if (!response.ok) throw new Refusal(answer);
  return answer;
}

/** @param {"offline" | "expired"} connection */
function lose(connection) {
  if (ui.connection !== connection) change({ connection });
  return new Error(t.connectionHints[connection]);
}

/** @param {unknown} error */
export function messageOf(error) {
  return error instanceof Error ? error.message : String(error);
}

/**
 * Does something that has no place of its own to show how it went.
 * @param {keyof Answers} call @param {object} details @param {string} done
 */
export async function act(call, details, done) {
  try {
    await ask(call, details);
    tell(done);
  } catch (error) {
    tell(messageOf(error));
  }
  refreshNow();
}

/**
 * The latest answers to one call, by what was asked, so that Back shows a page at once.
 * @template {keyof Answers} Call
 */
export class Loader {
  static MOST_KEPT = 20;

  /** @type {Map<string, { data?: Answers[Call], error?: string, turn: number }>} */
  #kept = new Map();
  #turns = 0;

  /** @param {Call} call */
  constructor(call) {
    this.call = call;
  }

  /** @param {object} details @returns {{ data?: Answers[Call], error?: string }} */
  get(details) {
    return this.#kept.get(JSON.stringify(details)) ?? {};
  }

  /** A lost connection leaves the last answer in place. @param {object} details */
  async load(details) {
    const [key, turn] = [JSON.stringify(details), ++this.#turns];
    let result;
    try {
      result = { data: await ask(this.call, details), turn };
    } catch (error) {
      if (!(error instanceof Refusal)) return;
      result = { error: error.message, turn };
    }
    // Answers can overtake each other.
    if (turn < (this.#kept.get(key)?.turn ?? 0)) return;
    this.#kept.delete(key);
    this.#kept.set(key, result);
    if (this.#kept.size > Loader.MOST_KEPT) this.#kept.delete([...this.#kept.keys()][0]);
  }
}
