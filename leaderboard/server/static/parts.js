// A player's parts and which of them count: for the followed player, and in an operator's dialog.

import { get, orNull } from "./api.js";
import { formatsFor, scoreText } from "./scores.js";
import { button, byId, counted, element, number, setChildren, setText } from "./text.js";

const NO_PARTS = { parts: [], missing: 0 };

/** The `parts`, best first, and how many are `missing` for a rank. */
export async function readParts(view, key, signal, period = view.period) {
  if (!key || !view.rules.parts || view.teams) return NO_PARTS;
  return (await orNull(get(`${view.path}/entries/-/parts`, { key, period }, signal))) ?? NO_PARTS;
}

function summary({ parts, missing }) {
  const counting = parts.filter(({ counts }) => counts).length;
  if (!parts.length) return "";
  if (missing) return `Needs ${counted(missing, "more part")} to be ranked.`;
  if (counting === parts.length)
    return counting > 1 ? `All ${number(counting)} count.` : "One part so far.";
  const best = counting > 1 ? `The best ${number(counting)}` : "The best";
  return `${best} of ${number(parts.length)} ${counting > 1 ? "count" : "counts"}.`;
}

/** With `onRemove`, each part has a button that calls it with the part's name. */
function fill(list, view, { parts }, onRemove = null) {
  const formats = formatsFor(view.columns, parts);
  const lines = parts.map((part) => [part.name, scoreText(formats, part), part.counts]);
  setChildren(list, lines, ([name, score, counts]) => {
    const item = element("li", counts ? "" : "uncounted");
    const label = element("span", "part");
    label.append(element("bdi", "", name));
    if (!counts) label.append(" ", element("small", "", "does not count"));
    item.append(label, element("b", "", score));
    if (onRemove) {
      const remove = button("", "Remove", () => onRemove(name));
      item.append(Object.assign(remove, { ariaLabel: `Remove ${name}` }));
    }
    return item;
  });
}

export function showFollowedParts(view, found) {
  byId("parts").hidden = !found.parts.length;
  setText(byId("parts-summary"), summary(found));
  fill(byId("parts-list"), view, found);
}

export function hideFollowedParts() {
  byId("parts").hidden = true;
  setChildren(byId("parts-list"), []);
}

export function showPlayerParts(view, found, onRemove) {
  byId("player-parts").hidden = !found.parts.length;
  setText(byId("player-parts-summary"), summary(found));
  fill(byId("player-parts-list"), view, found, onRemove);
  const names = found.parts.map(({ name }) => name);
  setChildren(byId("part-names"), names, (name) => new Option("", name));
}

export function clearPlayerParts() {
  for (const id of ["player-parts-list", "part-names"]) setChildren(byId(id), []);
}

/** Set score then asks for a part, and suggests the player's own. */
export function askForPart({ rules }) {
  const input = Object.assign(byId("new-part"), { value: "", disabled: !rules.parts });
  input.parentElement.hidden = !rules.parts;
}

/** A search reads the ranking. A player with too few parts to be in it is found by their key. */
export async function withWaitingPlayer(view, key, unranked, signal) {
  if (unranked.some((player) => player.key === key)) return unranked;
  const { missing } = await readParts(view, key, signal);
  return missing ? [{ key, name: key, isWaiting: true }, ...unranked] : unranked;
}
