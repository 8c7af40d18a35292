// Keeps the page on the chosen view: the top by a stream, and the rest by asking now and then.

import { Problem, readToken, token, watch } from "./api.js";
import { makeRoom } from "./big_screen.js";
import { forgetBoards, labelOf, readBoards } from "./boards.js";
import { choose, chosen, onChoice } from "./choices.js";
import { setClock } from "./clock.js";
import { setUpDisplay } from "./display.js";
import { closePlayerDialog, openPlayerDialog } from "./player_dialog.js";
import { Finder } from "./finder.js";
import { showHeading, showStatus, showTitle } from "./heading.js";
import { drawHistogram, readHistogram } from "./histogram.js";
import { zoneOfRow } from "./league.js";
import { askForToken, showNotice, showOnly, showWelcome } from "./notices.js";
import { closeTools, showHidden, showSession } from "./operator.js";
import { goToLastPage, showPager } from "./pager.js";
import { showPickers } from "./pickers.js";
import { Standings } from "./standings.js";
import { byId, setText } from "./text.js";
import { View } from "./view.js";

const TICK_MS = 250;
const RETRY_MS = 1000;
const DETAILS_MS = 1500;
const PICKERS_MS = 5000;

let view; // The one that is chosen.
let shown = false; // Whether its standings have arrived.
let running = new AbortController();
let stale = false; // Whether the viewer has changed something since the details were asked for.
let signingIn = false;

const onManage = (key) => openPlayerDialog(view, key);
const finder = new Finder(onManage);
const standings = new Standings(byId("standings"), {
  onManage,
  onPick(key) {
    finder.pick(key === view.followed ? "" : key);
    byId("finder").scrollIntoView({ block: "nearest" });
  },
});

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

function layOut() {
  if (shown) makeRoom(standings, view, standings.body.rows.length);
}

function showRows(entries) {
  shown = true;
  showOnly("board");
  showHeading(view);
  byId("empty").hidden = entries.length > 0;
  standings.marked = view.followed;
  standings.show(entries, view.columns, {
    lead: view.leaders[0],
    zoneOf: zoneOfRow(view),
    beforeSliding: layOut,
  });
  showPager(view, entries.length);
}

async function showLaterRows(signal) {
  const entries = await view.entries("/top", { offset: view.from - 1, limit: view.rows }, signal);
  if (entries.length) showRows(entries);
  else goToLastPage(view);
}

async function followTop(signal) {
  const wanted = { ...view.filters, limit: view.rows, profiles: !view.teams };
  for await (const { entries, count, zones = {} } of watch(`${view.path}/events`, wanted, signal)) {
    Object.assign(view, { leaders: entries, count, zones });
    if (view.from === 1) showRows(entries);
    else if (!shown) await showLaterRows(signal);
  }
}

async function followDetails(signal) {
  for (;;) {
    stale = false;
    const before = JSON.stringify(view.columns);
    await view.readSummary(signal);
    const moved =
      (await view.findLastPeriod(signal)) !== view.lastPeriod ||
      (await view.findCohort(signal)) !== view.cohort;
    if (moved || before !== JSON.stringify(view.columns)) return reload();
    const [score, histogram] = await Promise.all([
      finder.refresh(signal),
      readHistogram(view, signal),
      showHidden(view, signal),
      shown && view.from > 1 && showLaterRows(signal),
    ]);
    signal.throwIfAborted();
    drawHistogram(histogram, score, view);
    if (!stale) await pause(DETAILS_MS, signal, "stale");
  }
}

async function followPickers(signal) {
  for (;;) {
    await showPickers(view, signal);
    await pause(PICKERS_MS, signal);
    await Promise.all([readBoards(signal), setClock(signal)]);
  }
}

async function followClock(signal) {
  for (;;) {
    await pause(TICK_MS, signal);
    if (shown) showHeading(view);
  }
}

/** Keeps the view live until something throws. Returns only if it cannot be shown as chosen. */
async function follow(signal) {
  const [[first]] = await Promise.all([readBoards(signal), setClock(signal)]);
  signingIn = false;
  if (!view.board) return first ? choose({ board: first }) : showWelcome();
  try {
    await view.readSummary(signal);
  } catch (error) {
    const dropped = error.status === 400 ? await view.withoutBadFilters(signal) : {};
    if (Object.keys(dropped).length) return choose(dropped);
    throw error;
  }
  await view.resolve(signal);
  await Promise.all(
    [followTop, followDetails, followPickers, followClock].map((each) => each(signal)),
  );
}

function showFailure(error) {
  if (error instanceof Problem && !error.temporary) {
    standings.clear(); // The board may come back with other columns.
    finder.open(view);
    shown = false;
    showNotice(
      error.code === "unknown_board" ? "No such board" : "This cannot be shown",
      error.message,
    );
  } else if (shown) {
    showStatus("Reconnecting"); // The last standings stay up meanwhile.
  } else {
    const cause = navigator.onLine
      ? "The server or its store is not answering."
      : "You are offline.";
    showNotice(
      `Cannot load ${labelOf(view.board) || "the boards"}`,
      `${cause} The page keeps trying.`,
    );
  }
}

function forgetToken() {
  token.set("");
  showSession();
  forgetBoards();
  closePlayerDialog();
  reset();
}

function showLocked() {
  let error = "";
  if (token.get()) error = "That token is wrong.";
  else if (readToken()) error = "This link no longer works. The server prints one when it starts.";
  forgetToken();
  askForToken({ needed: !signingIn, error });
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
      if (error.locked) return showLocked();
      showFailure(error);
    } finally {
      attempt.abort();
    }
    await new Promise((resolve) => setTimeout(resolve, RETRY_MS));
  }
}

/** Leaves nothing of the last view on the page, but for an open dialog. */
function reset() {
  running.abort();
  view = new View(chosen());
  shown = false;
  standings.clear();
  finder.open(view);
  closeTools();
  showTitle(labelOf(view.board));
  showStatus("Loading");
  setText(byId("facts"), "");
  for (const id of ["tournament", "empty", "spread"]) byId(id).hidden = true;
}

/** For a view that has changed by itself. An operator may be in the middle of a correction. */
function reload() {
  reset();
  start();
}

function open() {
  closePlayerDialog();
  reload();
}

byId("unlock").addEventListener("submit", (event) => {
  event.preventDefault();
  token.set(byId("token").value.trim());
  byId("token").value = "";
  showSession();
  open();
});
byId("sign-in").addEventListener("click", () => {
  running.abort();
  signingIn = true;
  askForToken({ needed: false });
});
byId("stay-out").addEventListener("click", () => {
  signingIn = false;
  open();
});
byId("sign-out").addEventListener("click", () => {
  forgetToken();
  start();
});
new ResizeObserver(layOut).observe(standings.table);
addEventListener("stale", () => (stale = true));
addEventListener("hashchange", open); // A new link, pasted into this tab.

// A browser allows six connections to a server, so tabs that are out of sight give theirs up.
document.addEventListener("visibilitychange", () => {
  if (document.hidden) running.abort();
  else if (byId("unlock").hidden) start(); // The viewer may have left to fetch the token.
});

setUpDisplay();
showSession();
onChoice(["board", "period", "segment", "cohort", "teams"], open);
onChoice(["from", "rows"], ({ from, rows }) => {
  if (from === view.from && rows === view.rows) return;
  Object.assign(view, { from, rows });
  start();
});
onChoice(["player", "team"], () => standings.mark(view.followed));
