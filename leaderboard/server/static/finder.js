// Finding a player or a team, and following them among their neighbours.

import { choose } from "./choices.js";
import { placeText } from "./league.js";
import { columnsOf } from "./scores.js";
import { Standings } from "./standings.js";
import { byId, element, folded, nameOf, setText } from "./text.js";

const MOST_MATCHES = 10;
const EVERY_COHORT = { cohort: "" };

export class Finder {
  #view = null;
  #search = null; // While its matches are shown in place of neighbours.
  #table;

  constructor(onManage) {
    const onPick = (key) => this.pick(key, this.#search ? EVERY_COHORT : {});
    this.#table = new Standings(byId("neighbours"), { onPick, onManage });
    byId("find").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#find(byId("query").value.trim());
    });
    byId("query").addEventListener("input", ({ target }) => target.value || this.pick(""));
  }

  open(view) {
    this.#view = view;
    this.#endSearch();
    setText(byId("finder-title"), `Find a ${view.noun}`);
    this.#showHint();
  }

  pick(key, others = {}) {
    this.#endSearch();
    choose({ [this.#view.noun]: key, ...others });
    dispatchEvent(new Event("stale"));
  }

  /** Brings the matches or the neighbours up to date. Gives the followed score's first column. */
  async refresh(signal) {
    const [view, key] = [this.#view, this.#view.followed];
    byId("finder").classList.toggle("following", Boolean(key));
    if (this.#search) return this.#refreshMatches(this.#search, signal);
    if (!key) return this.#showHint();
    const { entries, count } = await view.around(key, signal);
    if (this.#search || key !== view.followed) return undefined;
    const own = entries.find((entry) => entry.key === key);
    this.#table.marked = key;
    this.#table.show(entries, view.columns);
    this.#say(own ? nameOf(own) : key, placeText(view, own, count));
    return own && columnsOf(own)[0];
  }

  #endSearch() {
    this.#search?.asking.abort();
    this.#search = null;
    byId("finder").classList.remove("searching");
  }

  #showHint() {
    this.#table.clear();
    setText(
      byId("found"),
      `Search, or pick a row, to follow a ${this.#view.noun} among their neighbours.`,
    );
  }

  #say(name, rest) {
    const line = byId("found");
    if (line.textContent !== `${name} ${rest}`)
      line.replaceChildren(element("bdi", "", name), ` ${rest}`);
  }

  /** Follows a match without asking only if it is exact and unique. */
  async #find(q) {
    if (!q) return this.pick("");
    this.#endSearch();
    const search = (this.#search = { q, keys: [], asking: new AbortController() });
    const { signal } = search.asking;
    try {
      const wanted = { q, limit: MOST_MATCHES + 1, ...EVERY_COHORT };
      const { entries, partial } = await this.#view.read("/search", wanted, signal);
      const whole = entries.filter(
        (entry) => entry.key === q || folded(nameOf(entry)) === folded(q),
      );
      if (whole.length === 1 && (!partial || whole[0].key === q))
        return this.pick(whole[0].key, EVERY_COHORT);
      search.keys = entries.slice(0, MOST_MATCHES).map(({ key }) => key);
      search.partial = partial || entries.length > MOST_MATCHES;
      this.#table.clear();
      this.#showMatches(search, entries);
    } catch (error) {
      if (!signal.aborted) this.#say(q, `could not be looked up: ${error.message}`);
    }
  }

  async #refreshMatches(search, signal) {
    if (!search.keys.length) return;
    const entries = await this.#view.entries(
      "/among",
      { key: search.keys, ...EVERY_COHORT },
      signal,
    );
    if (search === this.#search) this.#showMatches(search, entries);
  }

  #showMatches({ q, keys, partial }, entries) {
    const matches = keys.flatMap((key) => entries.filter((entry) => entry.key === key));
    byId("finder").classList.add("searching");
    this.#table.marked = null;
    this.#table.show(matches, this.#view.columns, { withKeys: true });
    const several = `matches several ${this.#view.noun}s. Pick one.`;
    const answer =
      ["was not found.", "has one match. Pick it to follow."][matches.length] ?? several;
    this.#say(q, partial ? `${answer} The search was partial, so there may be more.` : answer);
  }
}
