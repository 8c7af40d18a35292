// Talks to the service. URLs are relative, so the page works wherever the app is mounted.

import { remembered } from "./storage.js";

const SILENCE_MS = 40_000; // The server sends a heartbeat every 15 seconds.
const REQUEST_MS = 15_000;

export const token = remembered("sessionStorage", `leaderboard-token:${location.pathname}`);

/** From the link that the server printed. It stays in the URL, so reloads and bookmarks work. */
export const readToken = () => /^#read=(\w+)$/.exec(location.hash)?.[1];

export class Problem extends Error {
  constructor({ status, code, detail }) {
    super(detail);
    Object.assign(this, { status, code });
  }

  /** Whether to ask for the server's token. Lesser tokens get `not_allowed`. */
  get locked() {
    return this.status === 401 || this.code === "not_allowed";
  }

  /** Whether asking again may help. */
  get temporary() {
    return this.status >= 500 || this.status === 429;
  }
}

/** Null in place of an answer that something is unknown, or makes no sense on this board. */
export function orNull(asking) {
  return asking.catch((error) =>
    [400, 404].includes(error.status) ? null : Promise.reject(error),
  );
}

/** Integer keys become text, as they are in the URL. The server sends the largest ones so. */
function parse(text) {
  const listsKeys = text.startsWith('{"keys":[');
  return JSON.parse(text, (name, value) => {
    const isKey = typeof value === "number" && (listsKeys || name === "key");
    return isKey ? String(value) : value;
  });
}

/** Empty parameters are left out, and a list repeats its name. */
async function request(path, parameters, options) {
  const pairs = Object.entries(parameters).flatMap(([name, is]) =>
    [is].flat().map((each) => [name, each]),
  );
  const query = new URLSearchParams(pairs.filter(([, value]) => value || value === 0));
  const bearer = token.get() || readToken();
  const headers = bearer ? { Authorization: `Bearer ${bearer}` } : {};
  const response = await fetch(`v1/${path}?${query}`, { headers, ...options });
  if (response.ok) return response;
  const fromProxy = { status: response.status, detail: response.statusText };
  throw new Problem(await response.json().catch(() => fromProxy));
}

export async function get(path, parameters, signal) {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(REQUEST_MS)]);
  const text = await (await request(path, parameters, { signal: limited })).text();
  signal.throwIfAborted();
  return parse(text);
}

export async function send(method, path, parameters, body) {
  const signal = AbortSignal.timeout(REQUEST_MS);
  await request(path, parameters, { method, body: JSON.stringify(body), signal });
}

/** Yields the standings as they change. EventSource would not do: it cannot send the token. */
export async function* watch(path, parameters, signal) {
  const hangUp = new AbortController();
  let silence = setTimeout(() => hangUp.abort(), SILENCE_MS);
  try {
    const either = AbortSignal.any([signal, hangUp.signal]);
    const response = await request(path, parameters, { signal: either });
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = ""; ;) {
      const { value, done } = await reader.read();
      signal.throwIfAborted();
      if (done) throw new Error("the stream ended");
      clearTimeout(silence);
      silence = setTimeout(() => hangUp.abort(), SILENCE_MS);
      const events = (unread + value).split("\n\n");
      unread = events.pop();
      for (const lines of events.map((event) => event.split("\n"))) {
        const data = lines.find((line) => line.startsWith("data: "))?.slice("data: ".length);
        if (lines.includes("event: problem")) throw new Problem(parse(data));
        if (data) yield parse(data);
      }
    }
  } finally {
    clearTimeout(silence);
    hangUp.abort();
  }
}
