// Finding a player, and following them among their neighbours.

import { boardPath, get } from "./api.js";
import { choose } from "./choices.js";
import { Standings } from "./standings.js";
import { byId, columnsOf, element, nameOf, number, setText } from "./text.js";

const HINT = "Search, or pick a row, to follow a player among their neighbours.";

export class Finder {
  #table = new Standings(byId("neighbours"), (player) => this.pick(player));
  #searching = null; // While the matches of a search are shown in place of neighbours.

  constructor(currentView) {
    byId("find").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#search(currentView(), byId("query").value.trim());
    });
    byId("query").addEventListener("input", ({ target }) => target.value || this.pick(""));
  }

  pick(player) {
    this.reset();
    choose({ player });
    dispatchEvent(new Event("pick"));
  }

  reset() {
    this.#searching?.abort();
    this.#searching = null;
  }

  clear() {
    this.#table.clear();
    setText(byId("found"), HINT);
  }

  /** Shows the chosen player's neighbours, and gives the first column of their score. */
  async refresh({ board, period, segment, player }, count, signal) {
    byId("finder").classList.toggle("following", Boolean(player));
    if (this.#searching) return undefined;
    if (!player) return this.clear();
    const path = `${boardPath(board)}/entries/${encodeURIComponent(player)}/around`;
    const { entries } = await get(path, { period, segment, n: 2, profiles: true }, signal).catch(
      (error) => ([400, 404].includes(error.status) ? { entries: [] } : Promise.reject(error)),
    );
    if (this.#searching) return undefined;
    const own = entries.find((entry) => entry.key === player);
    this.#table.marked = player;
    this.#table.show(entries);
    const place = own ? `is ranked ${number(own.rank)} of ${number(count)}.` : "is not ranked here.";
    this.#say(own ? nameOf(own) : player, place);
    return own && columnsOf(own)[0];
  }

  #say(name, rest) {
    const line = byId("found");
    if (line.textContent !== `${name} ${rest}`) line.replaceChildren(element("bdi", "", name), ` ${rest}`);
  }

  async #search({ board, period, segment }, q) {
    if (!q) return this.pick("");
    this.pick("");
    const { signal } = (this.#searching = new AbortController());
    try {
      const wanted = { q, period, segment, limit: 5 };
      const { entries } = await get(`${boardPath(board)}/search`, wanted, signal);
      const named = entries.filter((entry) => nameOf(entry).toLowerCase() === q.toLowerCase());
      const [best, ...others] = entries[0]?.key === q ? [entries[0]] : named.length ? named : entries;
      if (best && !others.length) return this.pick(best.key);
      this.#table.clear();
      this.#table.marked = null;
      this.#table.show(entries);
      const none = "was not found. Beyond the best 5,000, only a whole key is.";
      this.#say(q, best ? "matches several players. Pick one:" : none);
    } catch (error) {
      if (!signal.aborted) this.#say(q, `could not be looked up: ${error.message}`);
    }
  }
}
