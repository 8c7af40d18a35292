// Periods and lengths of time in words. Dates are those of the board's time zone.

import { asTime } from "./scores.js";
import { counted } from "./text.js";

const DAY = { year: "numeric", month: "short", day: "numeric" };
const MINUTE = { ...DAY, hour: "numeric", minute: "2-digit" };
const CYCLES = {
  minute: ["This minute", "Last minute", MINUTE],
  hourly: ["This hour", "Last hour", MINUTE],
  daily: ["Today", "Yesterday", DAY],
  weekly: ["This week", "Last week", DAY],
  monthly: ["This month", "Last month", { year: "numeric", month: "long" }],
  yearly: ["This year", "Last year", { year: "numeric" }],
};
const OTHER_CYCLE = ["This period", "Last period", MINUTE];
const SEASONS = ["This season", "Last season", MINUTE];
const OUTSIDE_SEASONS = new Map([
  ["pre-season", "Before the first season"],
  ["post-season", "After the last season"],
]);
const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

const dateFormats = new Map();

/** Making one is slow, and a picker may name thousands of periods. */
function dateFormat(options) {
  const key = JSON.stringify(options);
  if (!dateFormats.has(key)) dateFormats.set(key, new Intl.DateTimeFormat(undefined, options));
  return dateFormats.get(key);
}

function dates({ start, end }, style, timeZone) {
  const [first, next] = [Date.parse(start), Date.parse(end)];
  // A day may start at any hour, so the last day is named by a time soon after its start.
  const last = style === MINUTE ? next : next - 22 * UNITS.hour * 1000;
  try {
    return dateFormat({ ...style, timeZone }).formatRange(first, last);
  } catch {
    return `${moment(first)} – ${moment(next)}`; // This browser does not know the zone.
  }
}

/** The period that a choice means. One without scores is not listed, and has no known bounds. */
function find({ summary, periods }, choice) {
  const current = summary.current_period;
  if (["", "current", current?.key].includes(choice)) return current;
  const previous =
    choice === "previous" ? [...periods.values()].find(({ end }) => end === current?.start) : null;
  return periods.get(choice) ?? previous ?? { key: choice };
}

/** The key of the period on show, if the board has periods. */
export const periodKey = (view) => find(view, view.period)?.key ?? "";

/** Below zero for a period that has ended, and above for one that is yet to start. */
export function tense(view) {
  const [period, current] = [find(view, view.period), view.summary.current_period];
  if (!current || period === current) return 0;
  if (period.key === "pre-season" || current.key === "post-season") return -1;
  if (period.key === "post-season" || current.key === "pre-season") return 1;
  if (period.start) return Date.parse(period.start) - Date.parse(current.start);
  return period.key === "previous" || period.key < current.key ? -1 : 1;
}

/** Such as "Last week, Dec 21 – 27, 2026". With `datesOnly`, it stays true as time passes. */
export function periodName(view, choice, { datesOnly = false } = {}) {
  const [period, current] = [find(view, choice), view.summary.current_period];
  const hasSeasons = view.seasons.length > 0;
  const wording = hasSeasons ? SEASONS : CYCLES[view.rules.cycle];
  const [present, previous, style] = wording ?? OTHER_CYCLE;
  if (!period) return present;
  if (hasSeasons && OUTSIDE_SEASONS.has(period.key)) return OUTSIDE_SEASONS.get(period.key);
  if (!period.start) return choice === "previous" ? previous : period.key;
  const word = period === current ? present : period.end === current?.start && previous;
  const when = dates(period, style, view.rules.tz ?? "UTC");
  return word && !datesOnly ? `${word}, ${when}` : when;
}

/** In the viewer's time zone, which it names. */
export function moment(ms, more = {}) {
  return new Date(ms).toLocaleString(undefined, { ...MINUTE, timeZoneName: "short", ...more });
}

/** The name and seconds of the longest unit that fits. */
const unitThat = (fits) => Object.entries(UNITS).find(([, size]) => fits(size)) ?? ["second", 1];

export function duration(seconds) {
  const [unit, size] = unitThat((each) => seconds % each === 0);
  return seconds === size ? unit : counted(seconds / size, unit);
}

export function roughly(ms) {
  const seconds = Math.max(1, ms / 1000);
  const [unit, size] = unitThat((each) => seconds >= 2 * each);
  return counted(Math.floor(seconds / size), unit);
}

export function countdown(ms) {
  const seconds = Math.ceil(ms / 1000);
  const [days, rest] = [Math.floor(seconds / UNITS.day), seconds % UNITS.day];
  return days ? `${counted(days, "day")}, ${Math.floor(rest / UNITS.hour)} h` : asTime(rest);
}
