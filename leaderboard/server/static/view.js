// The ranking on show: a board, or a period, a segment, a cohort or the teams of one.

import { get, orNull } from "./api.js";
import { chosen } from "./choices.js";
import { WHOLE_LEAGUE } from "./league.js";

const FILTERS = ["period", "segment", "cohort", "teams"];

export class View {
  summary = null; // The board's rules and state.
  seat = null; // That of the followed player, in a league.
  zones = {}; // How many of a cohort go `up` and `down`, and the tiers `above` and `below`.
  leaders = [];
  periods = [];
  count = 0;

  constructor({ board, period, segment, cohort, teams, from, rows }) {
    Object.assign(this, { board, period, segment, teams: Boolean(teams), from, rows });
    this.cohort = cohort === WHOLE_LEAGUE ? "" : cohort;
    this.path = `boards/${encodeURIComponent(board)}`;
    this.noun = teams ? "team" : "player";
  }

  get rules() {
    return this.summary.rules;
  }

  get isLeague() {
    return Boolean(this.rules.tiers?.length);
  }

  /** The key of the player or team that the viewer follows. */
  get followed() {
    return chosen()[this.noun];
  }

  get filters() {
    return Object.fromEntries(FILTERS.map((name) => [name, this[name]]));
  }

  /** One for each column of a score, whether or not the board describes them. */
  get columns() {
    const orders = [this.rules.order].flat();
    const unnamed = (_, at) => ({ name: at ? `Score ${at + 1}` : "Score" });
    return this.summary.display.columns.length ? this.summary.display.columns : orders.map(unnamed);
  }

  read(route, parameters, signal) {
    return get(this.path + route, { ...this.filters, ...parameters }, signal);
  }

  async entries(route, parameters, signal) {
    return (await this.read(route, { profiles: !this.teams, ...parameters }, signal)).entries;
  }

  async readSummary(signal) {
    this.summary = await this.read("", {}, signal);
    this.count = this.summary.count;
  }

  /** The cohort that should be on show: unless one is chosen, the followed player's. */
  async findCohort(signal) {
    const { period, followed: key } = this;
    const seated = this.isLeague && key && !this.teams;
    this.seat = seated
      ? await orNull(get(`${this.path}/entries/-/seat`, { key, period }, signal))
      : null;
    return chosen().cohort || this.segment ? this.cohort : (this.seat?.cohort ?? "");
  }

  /** The choices that drop each filter which the board refuses, beside those before it. */
  async withoutBadFilters(signal) {
    const [good, dropped] = [{}, {}];
    for (const name of FILTERS.filter((each) => this[each])) {
      const taken = await orNull(get(this.path, { ...good, [name]: this[name] }, signal));
      if (taken) good[name] = this[name];
      else dropped[name] = "";
    }
    return dropped;
  }
}
