// One player, for an operator: their entries and history, and the ways to correct them.

import { get, orNull } from "./api.js";
import { labelOf } from "./boards.js";
import { hiding, removingPart, settingScore, voiding } from "./corrections.js";
import { addOtherBoards, clearOtherBoards } from "./other_boards.js";
import { askForPart, clearPlayerParts, readParts, showPlayerParts } from "./parts.js";
import { moment, periodKey, periodName } from "./periods.js";
import { readEntry, readProfile } from "./players.js";
import { asTime, formatsFor, scoreText } from "./scores.js";
import { button, byId, element, nameOf, number, setChildren, setText } from "./text.js";
import { parseScore } from "./typed_scores.js";

const MOST_SUBMITS = 1000;

const dialog = byId("player-dialog");
const outcome = byId("player-outcome");

let open = null; // The view, key and period that the dialog was opened on, and what it has read.

export async function openPlayerDialog(view, key) {
  closePlayerDialog();
  const period = periodKey(view); // It stays, though the page may move on to the next.
  const when = period && ` (${periodName(view, period, { datesOnly: true })})`;
  const place = labelOf(view.board) + when;
  const player = (open = { view, key, period, place, reading: new AbortController() });
  setText(byId("player-name"), key);
  byId("new-score").replaceChildren(...view.columns.map(field));
  askForPart(view);
  dialog.showModal();
  await Promise.all([work("Loading", () => show(player)), addOtherBoards(player)]);
}

export function closePlayerDialog() {
  const key = open?.key;
  open?.reading.abort();
  open = null;
  dialog.close();
  for (const id of ["name", "entry", "outcome", "error", "note"]) setText(byId(`player-${id}`), "");
  setChildren(byId("history"), []);
  byId("offer").replaceChildren();
  clearOtherBoards();
  clearPlayerParts();
  byId("player-tools").hidden = true;
  if (key) keepFocus(key);
}

/** The button that opened the dialog is gone if its player was hidden, or lost their place. */
function keepFocus(key) {
  if (document.activeElement.matches("main *")) return;
  const table = byId("standings");
  const row = [...table.tBodies[0].rows].find(({ dataset }) => dataset.key === key);
  ((row ?? table).querySelector(".name") ?? table.parentElement).focus({ preventScroll: true });
}

function field({ name, format }) {
  const label = element("label", "", name);
  const placeholder = format === "time" ? asTime(62.5, 1) : "";
  label.append(
    Object.assign(element("input"), { required: true, autocomplete: "off", placeholder }),
  );
  return label;
}

/** Says what is going on, and switches the tools off until it has ended or failed. */
async function work(doing, task) {
  const player = open;
  const progress = `${doing}…`;
  const tools = dialog.querySelectorAll("fieldset");
  for (const each of tools) each.disabled = true;
  setText(outcome, progress);
  setText(byId("player-error"), "");
  let problem = "";
  try {
    await task();
  } catch (error) {
    problem = error.status ? error.message : "The server did not answer. It is safe to try again.";
  }
  if (player !== open) return;
  if (outcome.textContent === progress) setText(outcome, "");
  setText(byId("player-error"), problem);
  for (const each of tools) each.disabled = false;
}

/** The focus leaves the button, so that a second Enter cannot press what takes its place. */
async function correct({ question, doing, done, apply, wider, submit }) {
  if (question && !confirm(question)) return;
  const player = open;
  outcome.focus({ preventScroll: true });
  await work(doing, async () => {
    await apply();
    dispatchEvent(new Event("stale"));
    player.reading.signal.throwIfAborted();
    setText(outcome, done);
    byId("offer").replaceChildren();
    const [offer] = await Promise.all([wider?.(), show(player)]);
    player.reading.signal.throwIfAborted();
    if (offer) showOffer(offer);
    else historyItem(submit)?.focus();
    await addOtherBoards(player, { afresh: true });
  });
}

function showOffer(offer) {
  byId("offer").replaceChildren(
    element("span", "", offer.why),
    button("primary", offer.label, () => correct(offer)),
  );
}

async function show(player) {
  const { view, key, period, place } = player;
  const { signal } = player.reading;
  const [entry, profile, { keys }, history, parts] = await Promise.all([
    readEntry({ path: view.path, period }, key, signal),
    readProfile(view, key, signal),
    get(`${view.path}/hidden`, {}, signal),
    view.rules.history &&
      orNull(get(`${view.path}/entries/-/history`, { key, limit: MOST_SUBMITS }, signal)),
    readParts(view, key, signal, period),
  ]);
  const [hidden, submits] = [keys.includes(key), history?.submits ?? []];
  // Without an entry, the name that the dialog had is better than the key.
  player.name ??= nameOf({ key, profile, data: submits[0]?.data });
  if (entry) player.name = nameOf(entry);
  player.hiding = hiding(player, !hidden);
  const formats = formatsFor(view.columns, entry ? [entry, ...submits] : submits);
  const rank = hidden ? "Hidden" : entry?.rank && `Rank ${number(entry.rank)}`;
  const score = entry ? scoreText(formats, entry) : "No score here";
  const facts = [`Key ${key}`, rank, score, period && place];
  setText(byId("player-name"), player.name);
  setText(byId("player-entry"), facts.filter(Boolean).join(" · "));
  setText(byId("hide"), player.hiding.label);
  byId("player-tools").hidden = false;
  showPlayerParts(view, parts, (part) => correct(removingPart(player, part)));
  showHistory(player, submits, formats);
}

function showHistory(player, submits, formats) {
  setChildren(byId("history"), submits, (submit) => submitItem(player, submit, formats));
  const none = player.view.rules.history
    ? "No submits are kept for this player."
    : "This board keeps no history.";
  const cut =
    submits.length === MOST_SUBMITS ? `These are the latest ${number(MOST_SUBMITS)}.` : "";
  setText(byId("player-note"), submits.length ? cut : none);
}

function submitItem(player, submit, formats) {
  const { id, at, period, token, voided, part } = submit;
  const item = Object.assign(element("li", voided ? "voided" : ""), { tabIndex: -1 });
  item.dataset.id = id;
  const details = [
    voided && "Voided",
    part && `\u2068${part}\u2069`,
    moment(Date.parse(at), { second: "2-digit" }),
    period,
    token,
  ];
  const correction = voiding(player, submit, !voided);
  item.append(
    element("b", "", scoreText(formats, submit)),
    element("span", "hint", details.filter(Boolean).join(" · ")),
    button("", correction.label, () => correct(correction)),
  );
  return item;
}

const historyItem = (id) => [...byId("history").children].find(({ dataset }) => dataset.id === id);

byId("hide").addEventListener("click", () => correct(open.hiding));

byId("more-boards").addEventListener("click", () => addOtherBoards(open));

byId("set-score").addEventListener("submit", async (event) => {
  event.preventDefault();
  const { view, name, place } = open;
  const inputs = [...byId("new-score").querySelectorAll("input")];
  const values = inputs.map(({ value }, at) => parseScore(value, view.columns[at].unit));
  if (!values.every(Number.isFinite)) {
    const examples = `a number such as ${number(1234.5)}, or a time such as ${asTime(62.5, 1)}`;
    return setText(byId("player-error"), `Write ${examples}.`);
  }
  const score = Array.isArray(view.rules.order) ? values : values[0];
  const unrounded = view.columns.map((column) => ({ ...column, decimals: null }));
  const text = scoreText(formatsFor(unrounded, [{ score }]), { score });
  const part = byId("new-part").value || undefined;
  const whose = part ? `${name} in ${part}` : name;
  if (!confirm(`Set the score of ${whose} on ${place} to ${text}? This cannot be undone.`)) return;
  await correct(settingScore(open, score, part));
  if (!byId("player-error").textContent) event.target.reset();
});

// The second click of a double click would land on whatever the first has put under the pointer.
dialog.addEventListener(
  "click",
  (event) => {
    if (event.detail < 2 || !event.target.closest("button, a")) return;
    event.preventDefault();
    event.stopPropagation();
  },
  { capture: true },
);

dialog.addEventListener("close", () => dialog.open || closePlayerDialog());
