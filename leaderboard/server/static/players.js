// One player's entry and name, whether or not they are ranked.

import { get, orNull, token } from "./api.js";
import { nameOf } from "./text.js";

export function readEntry({ path, period }, key, signal) {
  return orNull(get(`${path}/entries/-`, { key, period, profiles: true }, signal));
}

/** Only an operator may read a profile without an entry, as its player may be hidden. */
export async function readProfile({ rules }, key, signal) {
  if (!token.get()) return null;
  return orNull(get("players/-/profile", { key, keys: rules.keys }, signal));
}

/** A player who has not played in the period on show is known by their entry in a recent one. */
export async function readName(view, key, signal) {
  if (view.teams) return key;
  const periods = view.summary.kind === "periodic" ? [view.period, "", "previous"] : [""];
  for (const period of new Set(periods)) {
    const entry = await readEntry({ path: view.path, period }, key, signal);
    if (entry) return nameOf(entry);
  }
  return nameOf({ key, profile: await readProfile(view, key, signal) });
}
