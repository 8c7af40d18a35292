// The bars of the score distribution.

import { Format } from "./scores.js";
import { byId, counted, element, setText } from "./text.js";

const AXIS_CHARACTERS = 32; // About so many fit below the chart.

const chart = byId("histogram");

/** Few players get few bins, or every bar would be one player high. */
const binsFor = (players) => Math.min(36, Math.max(6, Math.ceil(2 * Math.sqrt(players))));

/** A bin of outliers keeps only its inner edge, as the other is off the scale. */
export async function readHistogram(view, signal) {
  const wanted = { bins: binsFor(view.summary.count), focus: true };
  const { bins, discrete } = await view.read("/histogram", wanted, signal);
  const opened = (bin, at) => (bin.far ? { ...bin, [at ? "high" : "low"]: undefined } : bin);
  return { bins: bins.map(opened), discrete };
}

function range({ low, high }, format, discrete) {
  if (low === undefined) return `Below ${format.score(high)}`;
  if (high === undefined) return `${format.score(low)} or more`;
  return discrete ? format.score(low) : `${format.bare(low)} to under ${format.score(high)}`;
}

/** `score`, if given, marks the bar that holds it. */
export function drawHistogram({ bins, discrete }, score, { columns, noun }) {
  const focusedAt = [...chart.children].indexOf(document.activeElement);
  while (chart.children.length > bins.length) chart.lastChild.remove();
  while (chart.children.length < bins.length) chart.append(element("div", "bar"));
  const edges = bins.length ? [...bins.map((bin) => bin.low), bins.at(-1).high] : [];
  const format = new Format({ ...columns[0], decimals: null }, edges.filter(Number.isFinite));
  const tallest = Math.max(1, ...bins.map((bin) => bin.count));
  const marked = bins.findLast(({ low = -Infinity }) => low <= score);
  bins.forEach((bin, at) => {
    const bar = chart.children[at];
    bar.role = "listitem";
    bar.tabIndex = at ? -1 : 0;
    bar.ariaLabel = bar.title = `${range(bin, format, discrete)}: ${counted(bin.count, noun)}`;
    bar.ariaCurrent = bin === marked ? "true" : null;
    bar.classList.toggle("vacant", !bin.count);
    bar.classList.toggle("far", Boolean(bin.far));
    bar.style.setProperty("--height", bin.count / tallest);
  });
  if (focusedAt >= bins.length) chart.lastChild?.focus({ preventScroll: true });
  byId("axis").replaceChildren(...ticks(edges, format, discrete));
  byId("spread").hidden = !bins.length;
  readOut();
}

/** As many edges as there is room for, and the roundest. A discrete bar has its score below it. */
function ticks(edges, format, discrete) {
  const known = edges.filter(Number.isFinite);
  if (!known.length) return [];
  const [bars, width] = [edges.length - 1, known[1] - known[0]];
  const longest = Math.max(...known.map((edge) => format.bare(edge).length));
  const room = AXIS_CHARACTERS / (longest + 2);
  const stride = [1, 2, 5, 10, 20].find((each) => bars / each <= room) ?? bars;
  const reach = (0.35 * longest) / AXIS_CHARACTERS; // Of the chart's width, by half a label.
  return edges.flatMap((edge, at) => {
    if (edge === undefined || (width ? Math.round(edge / width) % stride : at)) return [];
    if (discrete && !Number.isFinite(edges[at + 1])) return [];
    const along = (at + (discrete ? 0.5 : 0)) / bars;
    const end = along < reach ? "first" : along > 1 - reach ? "last" : "";
    const tick = element("span", end, format.bare(edge));
    tick.style.setProperty("--along", along);
    return [tick];
  });
}

/** Writes out the count of the bar that matters most to the viewer. */
function readOut() {
  const bars = [":focus", ":hover", "[aria-current]", ".far"].map((each) =>
    chart.querySelector(each),
  );
  setText(byId("reading"), bars.find(Boolean)?.title ?? "Pick a bar for its count.");
}

for (const event of ["focusin", "focusout", "pointerover", "pointerleave"]) {
  chart.addEventListener(event, readOut);
}

chart.addEventListener("keydown", (event) => {
  const next = {
    ArrowRight: event.target.nextSibling,
    ArrowLeft: event.target.previousSibling,
    Home: chart.firstChild,
    End: chart.lastChild,
  }[event.key];
  if (!next) return;
  event.preventDefault();
  next.focus();
});
