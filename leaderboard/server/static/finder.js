// Following a player or a team among their neighbours. A search never ends that: only a pick does.

import { choose } from "./choices.js";
import { placeText } from "./league.js";
import { Matches } from "./matches.js";
import { hideFollowedParts, readParts, showFollowedParts } from "./parts.js";
import { readName } from "./players.js";
import { columnsOf } from "./scores.js";
import { Standings } from "./standings.js";
import { byId, nameOf, setSentence, setText } from "./text.js";

export class Finder {
  #view = null;
  #table;
  #matches;
  #isJustPicked = false;

  constructor(onManage) {
    this.#table = new Standings(byId("neighbours"), { onPick: (key) => this.pick(key), onManage });
    this.#matches = new Matches((key) => this.pick(key, { cohort: "" }), onManage);
    byId("manage-followed").addEventListener("click", () => onManage(this.#view.followed));
    byId("unfollow").addEventListener("click", () => {
      this.pick("");
      byId("finder").focus();
    });
  }

  open(view) {
    this.#view = view;
    this.#matches.open(view);
    setText(byId("finder-title"), `Find a ${view.noun}`);
    this.#showHint();
  }

  pick(key, others = {}) {
    this.#matches.putAway();
    this.#isJustPicked = true;
    choose({ [this.#view.noun]: key, ...others });
    dispatchEvent(new Event("stale"));
  }

  /** Brings the neighbours and the matches up to date. Gives the followed score's first column. */
  async refresh(signal) {
    const [score] = await Promise.all([this.#showFollowed(signal), this.#matches.refresh(signal)]);
    return score;
  }

  async #showFollowed(signal) {
    const [view, key] = [this.#view, this.#view.followed];
    byId("finder").classList.toggle("following", Boolean(key));
    if (!key) return this.#showHint();
    const [{ entries, count }, parts] = await Promise.all([
      view.around(key, signal),
      readParts(view, key, signal),
    ]);
    const own = entries.find((entry) => entry.key === key);
    const name = own ? nameOf(own) : await readName(view, key, signal);
    if (key !== view.followed) return undefined;
    this.#table.marked = key;
    this.#table.show(entries, view.columns);
    setSentence(byId("found"), name, placeText(view, own, count));
    showFollowedParts(view, parts);
    if (this.#isJustPicked) byId("parts").scrollIntoView({ block: "nearest" });
    this.#isJustPicked = false;
    return own && columnsOf(own)[0];
  }

  #showHint() {
    hideFollowedParts();
    this.#table.clear();
    setText(
      byId("found"),
      `Search, or pick a row, to follow a ${this.#view.noun} among their neighbours.`,
    );
  }
}
