// The controls that choose a period, a segment, a cohort, players or teams, and the number of rows.

import { get } from "./api.js";
import { choose } from "./choices.js";
import { openChooser } from "./chooser.js";
import { WHOLE_LEAGUE, cohortName } from "./league.js";
import { periodName } from "./periods.js";
import { byId, setChildren } from "./text.js";

const ROWS = [10, 20, 50, 100];
const MOST_SEGMENT_VALUES = 250; // Of each segment. All countries fit.
const LARGEST_PAGE = 1000;
const MORE = "more…"; // The last option of a picker that lacks some. It opens the whole list.

/** At most one of these can be chosen at a time. */
const NOT_NARROWED = { segment: "", cohort: "", teams: "" };

/** What a choice in each picker sets back. */
const RESETS = {
  rows: {},
  period: { cohort: "", from: 1 },
  segment: { ...NOT_NARROWED, from: 1 },
  cohort: { ...NOT_NARROWED, from: 1 },
  teams: { ...NOT_NARROWED, from: 1 },
};

const choiceOf = (id, value) => ({ ...RESETS[id], [id]: value });

/**
 * Offers the values, and the chosen one in any case. With no values, the picker is hidden.
 * `readAll` is given if some values are missing, and gets the whole list.
 */
function fill(id, values, value, label, readAll = null) {
  const select = byId(id);
  select.parentElement.hidden = !values.length;
  const offered = values.length ? [...new Set([...values, value])] : [];
  const options = offered.map((each) => [label(each), each]);
  if (readAll) options.push(["More…", MORE]);
  setChildren(select, options, (option) => new Option(...option));
  if (select.value !== String(value)) select.value = value;

  const asOption = (name) => ({ name, label: label(name), choice: choiceOf(id, name) });
  select.onchange = () => {
    if (select.value !== MORE) return choose(choiceOf(id, (value = select.value)));
    select.value = value;
    openChooser(`Choose a ${id}`, async (signal) => (await readAll(signal)).map(asOption));
  };
}

/** The latest first. */
async function readEveryPeriod(view, signal) {
  const all = [];
  let page;
  do {
    const wanted = { before: page?.earlier, limit: LARGEST_PAGE };
    page = await get(`${view.path}/periods`, wanted, signal);
    all.push(...page.periods.toReversed());
  } while (page.earlier);
  view.learnPeriods(all);
  return all.map(({ key }) => key);
}

async function showPeriods(view, signal) {
  if (view.summary.kind !== "periodic") return fill("period", []);
  const { periods, current, earlier } = await get(`${view.path}/periods`, {}, signal);
  view.learnPeriods(periods);
  const usual = view.lastPeriod || current; // The one on show while none is chosen.
  const others = periods.map(({ key }) => key).filter((key) => key !== usual);
  const value = view.period === usual ? "" : view.period;
  const label = (each) => periodName(view, each || view.lastPeriod);
  const readAll = earlier && ((signal) => readEveryPeriod(view, signal));
  fill("period", ["", ...others.reverse()], value, label, readAll);
}

async function showSegments({ path, rules, period, segment }, signal) {
  const valuesOf = async (name) => {
    const { values } = await get(`${path}/segments/-`, { segment: name, period }, signal);
    return values.map((value) => `${name}:${value}`);
  };
  const segments = await Promise.all(rules.segments.map(valuesOf));
  const first = segments.flatMap((values) => values.slice(0, MOST_SEGMENT_VALUES));
  const all = segments.flat();
  const label = (each) => each.replace(":", ": ") || "Everyone";
  const readAll = all.length > first.length && (() => all);
  fill("segment", segments.length ? ["", ...first] : [], segment, label, readAll);
}

async function readEveryCohort({ path, period }, signal) {
  const all = [];
  let page;
  do {
    const wanted = { period, cursor: page?.next, limit: LARGEST_PAGE };
    page = await get(`${path}/cohorts`, wanted, signal);
    all.push(...page.cohorts.map(({ id }) => id));
  } while (page.next);
  return all;
}

async function showCohorts(view, signal) {
  if (!view.isLeague) return fill("cohort", []);
  const { cohorts, next } = await get(`${view.path}/cohorts`, { period: view.period }, signal);
  const values = [WHOLE_LEAGUE, ...cohorts.map(({ id }) => id)];
  const label = (each) => (each === WHOLE_LEAGUE ? "Whole league" : cohortName(each));
  const readAll = next && ((signal) => readEveryCohort(view, signal));
  fill("cohort", values, view.cohort || WHOLE_LEAGUE, label, readAll);
}

export async function showPickers(view, signal) {
  fill("rows", ROWS, view.rows, (count) => `${count} rows`);
  fill("teams", view.rules.teams ? ["", "1"] : [], view.teams ? "1" : "", (on) =>
    on ? "Teams" : "Players",
  );
  await Promise.all([showPeriods, showSegments, showCohorts].map((show) => show(view, signal)));
}
