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
let tabbedTo = null; // The control that Tab has reached, until it or the pointer is used.

const hasOptionFrom = ({ options }, letter) =>
  [...options].some(({ text }) => text.toLowerCase().startsWith(letter));

/**
 * A picker keeps the focus after a choice. So it gets a shortcut's letter only inside a word, or
 * where the viewer has just come to it and an option starts with that letter.
 */
function isTyping({ target, key, timeStamp }) {
  if (!target.matches("select")) return target.matches("input:not(#place), dialog, dialog *");
  const letter = key.toLowerCase();
  const inWord = timeStamp - typedAhead < TYPE_AHEAD_MS;
  const startsWord = target === tabbedTo && hasOptionFrom(target, letter);
  if (key.length !== 1 || (SHORTCUTS[letter] && !inWord && !startsWord)) return false;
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
  addEventListener("keyup", ({ key, target }) => key === "Tab" && (tabbedTo = target));
  for (const used of ["change", "pointerdown"]) addEventListener(used, () => (tabbedTo = null));
  addEventListener("keydown", (event) => {
    const act = SHORTCUTS[event.key?.toLowerCase()];
    if (isTyping(event) || !act || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    act();
  });
}
