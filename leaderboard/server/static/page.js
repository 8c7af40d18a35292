// Keeps the page on the chosen view: the top by a stream, and the rest by asking now and then.

import { Problem, boardPath, get, setToken, watch } from "./api.js";
import { chosen, onChoice } from "./choices.js";
import { setUpDisplay } from "./display.js";
import { Finder } from "./finder.js";
import { binsFor, drawHistogram } from "./histogram.js";
import { boardNames, showBoards, showPickers } from "./pickers.js";
import { Standings } from "./standings.js";
import { byId, facts, setText } from "./text.js";

const RETRY_MS = 1000;
const DETAILS_MS = 1500;
const PICKERS_MS = 5000;

const finder = new Finder(() => view());
const standings = new Standings(byId("standings"), (player) => {
  finder.pick(player === chosen().player ? "" : player);
  byId("finder").scrollIntoView({ block: "nearest" });
});

let running = new AbortController();
let board = ""; // With none chosen, the first.

const view = () => ({ ...chosen(), board });

function showOnly(id) {
  for (const each of ["board", "notice", "unlock"]) byId(each).hidden = each !== id;
}

function showNotice(title, text) {
  setText(byId("notice-title"), title);
  setText(byId("notice-text"), text);
  showOnly("notice");
}

function showStatus(state) {
  byId("status").dataset.state = state;
  setText(byId("status"), state);
}

/** Resolves after a time, or earlier at the named event. Rejects once the view is left. */
async function pause(ms, signal, event = "") {
  const over = new AbortController();
  await new Promise((resolve) => {
    setTimeout(resolve, ms);
    addEventListener(event, resolve, { signal: over.signal });
  });
  over.abort();
  signal.throwIfAborted();
}

async function followTop(live, signal) {
  const { period, segment, rows } = view();
  const wanted = { period, segment, limit: rows, profiles: true };
  for await (const { entries, count } of watch(`${boardPath(board)}/events`, wanted, signal)) {
    live.count = count;
    showOnly("board");
    showSummary(live);
    makeRoom(entries.length);
    standings.show(entries);
    byId("empty").hidden = entries.length > 0;
  }
}

/** The big screen sets longer lists in columns: two of ten, up to four of twenty-five. */
function makeRoom(entries) {
  const rows = Math.max(10, entries);
  const columns = 1 + [10, 20, 60].filter((most) => rows > most).length;
  const sizes = { "--rows": rows, "--columns": columns, "--lines": Math.ceil(rows / columns) };
  for (const [name, size] of Object.entries(sizes)) byId("board").style.setProperty(name, size);
  byId("board").classList.toggle("long", columns > 1);
}

function showSummary({ summary, count }) {
  const { period } = view();
  const past = period && period !== "current" && period !== summary.current_period?.key;
  showStatus(summary.frozen ? "Final" : past ? "Ended" : "Live");
  setText(byId("facts"), facts(summary, count, view()));
}

async function followDetails(live, signal) {
  for (;;) {
    const asked = view();
    const within = { period: asked.period, segment: asked.segment };
    live.summary = await get(boardPath(board), within, signal);
    live.count = live.summary.count;
    const [score, { bins }] = await Promise.all([
      finder.refresh(asked, live.count, signal),
      get(`${boardPath(board)}/histogram`, { ...within, bins: binsFor(live.count) }, signal),
    ]);
    showSummary(live);
    drawHistogram(bins, score);
    if (asked.player === view().player) await pause(DETAILS_MS, signal, "pick");
  }
}

async function followPickers(live, signal) {
  for (;;) {
    await showPickers(live.summary, view(), signal);
    await pause(PICKERS_MS, signal);
    showBoards(await boardNames(signal), board);
  }
}

/** Ends by throwing, or if there is no board to show. */
async function follow(signal) {
  const names = await boardNames(signal);
  board = chosen().board || names[0] || "";
  showBoards(names, board);
  document.title = board ? `${board} · Leaderboard` : "Leaderboard";
  if (!board) {
    showNotice("No boards yet", "Create one with PUT /v1/boards/{name}, and it appears here.");
    return;
  }
  const { period, segment } = view();
  const live = { summary: await get(boardPath(board), { period, segment }, signal) };
  setText(byId("title"), board);
  await Promise.all([followTop, followDetails, followPickers].map((each) => each(live, signal)));
}

function showFailure(error) {
  if (error instanceof Problem && !error.passing) {
    showNotice(error.code === "unknown_board" ? "No such board" : "This cannot be shown", error.message);
  } else if (byId("board").hidden) {
    showNotice("Connecting…", "The server or its store is not answering. The page keeps trying.");
  } else {
    showStatus("Reconnecting"); // The last standings stay up meanwhile.
  }
}

function askForToken(error) {
  setToken("");
  setText(byId("unlock-error"), error.code === "wrong_token" ? "That token is wrong." : "");
  showOnly("unlock");
  byId("token").focus();
}

async function start() {
  running.abort();
  const { signal } = (running = new AbortController());
  while (!signal.aborted) {
    const attempt = new AbortController();
    try {
      await follow(AbortSignal.any([signal, attempt.signal]));
    } catch (error) {
      if (signal.aborted) return;
      if (error.locked) return askForToken(error);
      showFailure(error);
    } finally {
      attempt.abort();
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  setToken(byId("token").value.trim());
  byId("token").value = "";
  start();
});

// A browser allows six connections to a server, so tabs that are out of sight give theirs up.
document.addEventListener("visibilitychange", () => (document.hidden ? running.abort() : start()));

setUpDisplay();
onChoice(["player"], ({ player }) => standings.mark(player));
onChoice(["board", "period", "segment", "rows"], () => {
  standings.clear();
  finder.reset();
  finder.clear();
  start();
});
