// Values as people read them. Everything from the store reaches the page as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

/** Leaves equal text alone, so that selections last and screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

export function nameOf({ profile, data, key }) {
  const names = [profile?.name, profile?.display_name, data?.name, data?.display_name];
  return names.find((name) => typeof name === "string" && name.trim()) ?? key;
}

export const columnsOf = (entry) => [entry.score].flat();

export function number(value, decimals = 0) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: 20 };
  return value.toLocaleString(undefined, digits);
}

export function gap(difference, decimals) {
  if (!difference) return "";
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  const style = Math.abs(difference) < 1e5 ? digits : { notation: "compact" };
  return (difference > 0 ? "+" : "−") + Math.abs(difference).toLocaleString(undefined, style);
}

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

/** The decimals that line these numbers up, within reason. */
export function decimalsOf(values) {
  const lengths = values.map((value) => String(value).split(".")[1]?.length ?? 0);
  return Math.min(3, Math.max(0, ...lengths));
}

const UNITS = { day: 86_400, hour: 3600, minute: 60, second: 1 };

function duration(seconds) {
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds % size === 0) ?? ["second", 1];
  return seconds === size ? unit : counted(seconds / size, unit);
}

function remaining(end) {
  const seconds = Math.max(1, (Date.parse(end) - Date.now()) / 1000);
  const [unit, size] = Object.entries(UNITS).find(([, size]) => seconds >= 2 * size) ?? ["second", 1];
  return counted(Math.floor(seconds / size), unit);
}

/** The line under the title. The big screen has no pickers, so it names the period and segment. */
export function facts({ rules, current_period: current }, count, { period, segment }) {
  const key = period && period !== "current" ? period : current?.key;
  return [
    counted(count, "player"),
    segment.replace(":", ": "),
    key,
    key && key === current?.key && current.end && `ends in ${remaining(current.end)}`,
    rules.window && `last ${duration(rules.window)}`,
    [rules.order].flat()[0] === "low" && "lowest wins",
  ]
    .filter(Boolean)
    .map((fact) => fact.replaceAll(" ", "\u00a0")) // A line breaks between facts only.
    .join(" · ");
}
