// Talks to the service. URLs are relative, so the page works wherever the app is mounted.

const TOKEN = `leaderboard-token:${location.pathname}`;
const SILENCE_MS = 40_000; // The server sends a heartbeat every 15 seconds.
const REQUEST_MS = 15_000;

export class Problem extends Error {
  constructor({ status, code, detail }) {
    super(detail);
    Object.assign(this, { status, code });
  }

  get locked() {
    return this.status === 401 || this.code === "not_local";
  }

  /** Whether asking again may help. */
  get passing() {
    return this.status >= 500 || this.status === 429;
  }
}

export function setToken(token) {
  if (token) sessionStorage.setItem(TOKEN, token);
  else sessionStorage.removeItem(TOKEN);
}

export const boardPath = (name) => `boards/${encodeURIComponent(name)}`;

/** A 64-bit key does not fit a JavaScript number, so it is kept as written. */
function parse(text) {
  return JSON.parse(text, (name, value, context) =>
    name === "key" && typeof value === "number" ? (context?.source ?? String(value)) : value,
  );
}

async function request(path, parameters, signal) {
  const query = new URLSearchParams(Object.entries(parameters).filter(([, value]) => value));
  const token = sessionStorage.getItem(TOKEN);
  const headers = token ? { Authorization: `Bearer ${token}` } : {};
  const response = await fetch(`v1/${path}?${query}`, { headers, signal });
  if (response.ok) return response;
  const fromProxy = { status: response.status, detail: response.statusText };
  throw new Problem(await response.json().catch(() => fromProxy));
}

export async function get(path, parameters, signal) {
  const limited = AbortSignal.any([signal, AbortSignal.timeout(REQUEST_MS)]);
  const text = await (await request(path, parameters, limited)).text();
  signal.throwIfAborted();
  return parse(text);
}

/** Yields the standings as they change. EventSource would not do: it cannot send the token. */
export async function* watch(path, parameters, signal) {
  const hangUp = new AbortController();
  let silence = setTimeout(() => hangUp.abort(), SILENCE_MS);
  try {
    const response = await request(path, parameters, AbortSignal.any([signal, hangUp.signal]));
    const reader = response.body.pipeThrough(new TextDecoderStream()).getReader();
    for (let unread = ""; ; ) {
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
