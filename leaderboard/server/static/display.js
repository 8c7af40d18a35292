// How the page looks: light or dark, and the big screen.

import { choose, chosen, onChoice } from "./choices.js";
import { remembered } from "./storage.js";
import { byId } from "./text.js";

const TYPE_AHEAD_MS = 1000;

const lastTheme = remembered("localStorage", "leaderboard-theme");
const root = document.documentElement;

function switchTheme() {
  const dark = root.dataset.theme
    ? root.dataset.theme === "dark"
    : matchMedia("(prefers-color-scheme: dark)").matches;
  root.dataset.theme = dark ? "light" : "dark";
  lastTheme.set(root.dataset.theme);
  choose({ theme: "" });
}

function setStage(on) {
  choose({ stage: on ? "1" : "" });
  // A browser may refuse. The layout then fills the window instead.
  if (on) root.requestFullscreen?.().catch(() => {});
  else if (document.fullscreenElement) document.exitFullscreen();
}

const switchStage = () => setStage(!chosen().stage);

const SHORTCUTS = {
  t: switchTheme,
  f: switchStage,
  "/": () => byId("query").focus(),
  escape: () => setStage(false),
};

let typedAhead = -Infinity; // When a letter last went to a picker.

/** A picker keeps the focus after a choice, so it gets a shortcut's letter only inside a word. */
function isTyping({ target, key, timeStamp }) {
  if (!target.matches("select")) return target.matches("input:not(#place), dialog, dialog *");
  const inWord = timeStamp - typedAhead < TYPE_AHEAD_MS;
  if (key.length !== 1 || (SHORTCUTS[key.toLowerCase()] && !inWord)) return false;
  typedAhead = timeStamp;
  return true;
}

export function setUpDisplay() {
  onChoice(["theme"], ({ theme }) => (root.dataset.theme = theme || lastTheme.get()));
  onChoice(["stage"], ({ stage }) => {
    root.classList.toggle("stage", Boolean(stage));
    byId("stage").ariaPressed = String(Boolean(stage));
  });
  byId("theme").addEventListener("click", switchTheme);
  byId("stage").addEventListener("click", switchStage);
  document.addEventListener(
    "fullscreenchange",
    () => document.fullscreenElement || setStage(false),
  );
  addEventListener("keydown", (event) => {
    const act = SHORTCUTS[event.key?.toLowerCase()];
    if (isTyping(event) || !act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
