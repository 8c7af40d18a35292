// A search, and its matches a page at a time. The server alone decides what matches.

import { get, token } from "./api.js";
import { withWaitingPlayer } from "./parts.js";
import { Standings } from "./standings.js";
import { button, byId, element, nameOf, setChildren, setSentence, withKey } from "./text.js";

const PAGE = 20; // So many of the longest keys still fit the query that refreshes them.
const EVERY_COHORT = { cohort: "" };

const sizeOf = ({ entries, unranked }) => entries.length + unranked.length;

/** The entries that these keys have now. */
async function readRanked(view, keys, signal) {
  const entries = [];
  for (let at = 0; at < keys.length; at += PAGE) {
    const wanted = { key: keys.slice(at, at + PAGE), ...EVERY_COHORT };
    entries.push(...(await view.entries("/among", wanted, signal)));
  }
  return keys.flatMap((key) => entries.filter((entry) => entry.key === key));
}

/** Those of these unranked players whom the viewer may see, and for an operator who is hidden. */
async function readUnranked(view, players, signal) {
  if (!players.length || !token.get() || view.teams)
    return players.filter(({ isWaiting }) => isWaiting);
  const { keys } = await get(`${view.path}/hidden`, {}, signal);
  return players.map((player) => ({ ...player, hidden: keys.includes(player.key) }));
}

export class Matches {
  #view = null;
  #searched = ""; // What the search holds for: the ranking, and who may see it.
  #search = null;
  #table;

  /** Both callbacks get a key. */
  constructor(onPick, onManage) {
    Object.assign(this, { onPick, onManage });
    this.#table = new Standings(byId("matches"), { onPick, onManage });
    byId("find").addEventListener("submit", (event) => {
      event.preventDefault();
      this.#begin(byId("query").value.trim());
    });
    byId("query").addEventListener("input", ({ target }) => target.value || this.#end());
    byId("earlier-matches").addEventListener("click", () => this.#turn(-1));
    byId("more-matches").addEventListener("click", () => this.#turn(1));
    byId("other-matches").addEventListener("click", () => {
      this.#search.isAway = false;
      this.#turn(sizeOf(this.#search.pages[0]) > 1 ? 0 : 1);
    });
  }

  /** A search outlasts a change of cohort, which following one of its matches may bring. */
  open(view) {
    const { board, period, segment, teams } = view;
    const searched = JSON.stringify([board, period, segment, teams, token.get()]);
    if (searched !== this.#searched || !this.#search?.isAway) this.#end();
    [this.#view, this.#searched] = [view, searched];
  }

  /** Makes room for the player who was picked. A button brings the other matches back. */
  putAway() {
    const search = this.#search;
    if (!search?.pages.length || search.isBusy) return this.#end();
    Object.assign(search, { isAway: true, at: 0 });
    this.#show();
  }

  /** A match may gain or lose their rank, as by a correction, and then changes lists. */
  async refresh(signal) {
    const search = this.#search;
    const page = search?.pages[search.at];
    if (!page || search.isAway) return;
    const keys = page.players.map(({ key }) => key);
    const entries = await readRanked(this.#view, keys, signal);
    const others = page.players.filter(({ key }) => !entries.some((entry) => entry.key === key));
    Object.assign(page, { entries, unranked: await readUnranked(this.#view, others, signal) });
    this.#show();
  }

  #end() {
    this.#search?.asking.abort();
    this.#search = null;
    this.#show();
  }

  async #begin(q) {
    this.#end();
    if (!q) return;
    const search = (this.#search = { q, pages: [], at: -1, asking: new AbortController() });
    await this.#turn(1);
    const [first] = search.pages;
    if (search === this.#search && first?.unique) this.onPick(first.players[0].key);
  }

  /** Goes so many pages on, and reads that page if it is new. */
  async #turn(step) {
    const search = this.#search;
    if (search.isBusy) return;
    search.problem = "";
    if (search.at + step === search.pages.length) await this.#readNextPage(search);
    search.at = Math.min(search.at + step, search.pages.length - 1);
    this.#show();
    byId("matched").scrollIntoView({ block: "nearest" });
    dispatchEvent(new Event("stale"));
  }

  /** On a long board, the server may have to be asked several times before it has a match. */
  async #readNextPage(search) {
    const { q, pages, asking } = search;
    const unranked = Boolean(token.get());
    search.isBusy = true;
    this.#show();
    try {
      let page = { next: pages.at(-1)?.next };
      do {
        const wanted = { q, limit: PAGE, cursor: page.next, unranked, ...EVERY_COHORT };
        page = await this.#view.read("/search", wanted, asking.signal);
      } while (page.next && !sizeOf(page));
      if (!pages.length)
        page.unranked = await withWaitingPlayer(this.#view, q, page.unranked, asking.signal);
      const ranked = page.entries.map((entry) => ({ key: entry.key, name: nameOf(entry) }));
      const players = [...ranked, ...page.unranked];
      if (players.length || !pages.length) pages.push({ ...page, players });
      else pages.at(-1).next = null;
    } catch (error) {
      search.problem = error.status ? error.message : "the server did not answer.";
    }
    search.isBusy = false;
  }

  #show() {
    const { q = "", pages = [], at = 0, isAway = false } = this.#search ?? {};
    const { entries = [], unranked = [], next = null } = (!isAway && pages[at]) || {};
    const focused = document.activeElement;
    if (entries.length) this.#table.show(entries, this.#view.columns, { withKeys: true });
    else this.#table.clear();
    setChildren(byId("unranked"), unranked, (player) => this.#unrankedItem(player));
    setSentence(byId("matched"), isAway ? "" : q, this.#answer());
    byId("earlier-matches").hidden = at < 1;
    byId("more-matches").hidden = !next;
    byId("other-matches").hidden = !isAway || !(sizeOf(pages[0]) > 1 || pages[0].next);
    byId("finder").classList.toggle("searching", Boolean(q) && !isAway);
    if (focused !== document.body && !focused.checkVisibility()) byId("finder").focus();
  }

  #answer() {
    const { pages = [], isBusy, problem } = this.#search ?? {};
    if (isBusy) return "is being looked for…";
    if (problem) return `could not be looked up: ${problem}`;
    const count = pages.reduce((sum, page) => sum + sizeOf(page), 0);
    if (count > 1) return `matches several ${this.#view.noun}s. Pick one.`;
    if (pages.at(-1)?.next) return "has one match so far.";
    return count ? "has one match." : "was not found.";
  }

  #unrankedItem({ key, name, hidden, isWaiting }) {
    const item = element("li");
    item.append(
      button("", withKey(name, key), () => (isWaiting ? this.onPick : this.onManage)(key)),
      element("span", "hint", hidden ? "Hidden" : isWaiting ? "Not ranked yet" : "No score here"),
    );
    return item;
  }
}
