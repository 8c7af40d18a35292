// How the scores are spread. Where a few lie far out, the rest get the room.

import { columnsOf } from "./scores.js";

const FIELD_BINS = 12; // Each costs a request.
const FIELD_MS = 5000;

const fields = new WeakMap(); // The last one of each view.

/** Few players get few bins, or every bar would be one player high. */
const binsFor = (players) => Math.min(36, Math.max(6, Math.ceil(2 * Math.sqrt(players))));

/** Each has `low`, `high` and `count`. A bin for those far out has only its inner edge. */
export async function readBins(view, signal) {
  const { bins } = await view.read("/histogram", { bins: binsFor(view.count) }, signal);
  const filled = bins.filter(({ count }) => count);
  if (view.count < 4 || filled.length > bins.length * 0.6) return bins;
  const [last, { version }] = [fields.get(view), view.summary];
  if (!last || (last.version !== version && performance.now() > last.until)) {
    const field = await readField(view, bins[0].low, bins.at(-1).high, signal);
    fields.set(view, { field, version, until: performance.now() + FIELD_MS });
  }
  return fields.get(view).field ?? bins;
}

/** Bins around the middle half of the scores, or null if those from `least` to `most` will do. */
async function readField(view, least, most, signal) {
  const quarter = Math.floor(view.count / 4);
  const at = (offset) => view.entries("/top", { offset, limit: 1 }, signal);
  const ends = await Promise.all([at(quarter), at(view.count - 1 - quarter)]);
  const quartiles = ends.flat().map((entry) => columnsOf(entry)[0]);
  const [lower, upper] = [Math.min(...quartiles), Math.max(...quartiles)];
  const reach = 1.5 * (upper - lower);
  const [low, high] = [Math.max(least, lower - reach), Math.min(most, upper + reach)];
  if (!(reach > 0) || high - low > (most - least) / 3) return null;
  const edges = roundEdges(low, high, quartiles.every(Number.isInteger));
  const from = (edge) => view.read("/count", { low: edge }, signal).then(({ count }) => count);
  const above = [view.count, ...(await Promise.all(edges.map(from))), 0];
  const bins = above.slice(1).map((beyond, at) => {
    return { low: edges[at - 1], high: edges[at], count: Math.max(0, above[at] - beyond) };
  });
  const inner = bins.slice(1, -1);
  const field = inner.slice(
    inner.findIndex(({ count }) => count),
    inner.findLastIndex(({ count }) => count) + 1,
  );
  if (!field.length) return null;
  const [below, beyond] = [
    { ...bins[0], high: field[0].low },
    { ...bins.at(-1), low: field.at(-1).high },
  ];
  return [below.count && below, ...field, beyond.count && beyond].filter(Boolean);
}

/** Round numbers, 1, 2 or 5 times a power of ten apart, that enclose both ends. */
function roundEdges(low, high, whole) {
  const finest = Math.max((high - low) / FIELD_BINS, whole ? 1 : 0);
  const power = 10 ** Math.floor(Math.log10(finest));
  const step = power * [1, 2, 5, 10].find((digit) => digit * power >= finest);
  const first = Math.floor(low / step);
  const length = Math.floor(high / step) - first + 2;
  return Array.from({ length }, (_, at) => Number(((first + at) * step).toPrecision(15)));
}
