// The ranking on show: a board, or a period, a segment, a cohort or the teams of one.

import { get, orNull } from "./api.js";
import { chosen } from "./choices.js";
import { now } from "./clock.js";
import { WHOLE_LEAGUE } from "./league.js";
import { tense } from "./periods.js";

const FILTERS = ["period", "segment", "cohort", "teams"];
const NEIGHBOURS = 2; // On each side.

export class View {
  summary = null; // The board's rules and state.
  seat = null; // That of the followed player, in a league.
  tier = ""; // Where they will be seated, if they have not played in this period.
  zones = {}; // How many of a cohort go `up` and `down`, and the tiers `above` and `below`.
  leaders = [];
  count = 0; // At the moment of the leaders.
  periods = new Map(); // Those that have been listed, by key.
  lastPeriod = ""; // The key of the last one that was played, once no period is running.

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

  /** The moments between which seasons lie, in seconds. None for any other board. */
  get seasons() {
    return Array.isArray(this.rules.cycle) ? this.rules.cycle : [];
  }

  /** When the board first takes submits, in milliseconds. */
  get opens() {
    return 1000 * Math.max(this.rules.opens ?? -Infinity, this.seasons[0] ?? -Infinity);
  }

  /** When the board closes or its last season ends, in milliseconds. */
  get closes() {
    return 1000 * Math.min(this.rules.closes ?? Infinity, this.seasons.at(-1) ?? Infinity);
  }

  /** Whether it has an opening or a close. */
  get isTimed() {
    return [this.opens, this.closes].some(Number.isFinite);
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

  /** A player's `entries` with their neighbours, and the `count` of the same moment. */
  async around(key, signal) {
    const wanted = { key, n: NEIGHBOURS, profiles: !this.teams };
    return (await orNull(this.read("/entries/-/around", wanted, signal))) ?? { entries: [] };
  }

  async readSummary(signal) {
    this.summary = await this.read("", {}, signal);
  }

  learnPeriods(periods) {
    for (const period of periods) this.periods.set(period.key, period);
  }

  /** Fills in the period and the cohort, where the viewer has chosen none. */
  async resolve(signal) {
    const before = JSON.stringify(this.filters);
    this.lastPeriod = await this.findLastPeriod(signal);
    if (["", "current"].includes(chosen().period)) this.period = this.lastPeriod;
    this.cohort = await this.findCohort(signal);
    if (JSON.stringify(this.filters) !== before) await this.readSummary(signal);
  }

  /** A calendar goes on after the board has closed, but its later periods have no result. */
  async findLastPeriod(signal) {
    const { closes } = this;
    if (this.summary.kind !== "periodic" || now() < closes) return "";
    if (this.lastPeriod) return this.lastPeriod;
    const { periods } = await get(`${this.path}/periods`, {}, signal);
    this.learnPeriods(periods);
    return periods.findLast(({ start }) => !start || Date.parse(start) < closes)?.key ?? "";
  }

  /** The cohort that should be on show: unless one is chosen, the followed player's. */
  async findCohort(signal) {
    const { period, followed: key } = this;
    const seated = this.isLeague && key && !this.teams;
    const ask = (route, more) =>
      orNull(get(`${this.path}/entries/-/${route}`, { key, ...more }, signal));
    this.seat = seated ? await ask("seat", { period }) : null;
    const waiting = seated && !this.seat && !this.lastPeriod && tense(this) === 0;
    this.tier = (waiting && (await ask("tier"))?.tier) || "";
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
