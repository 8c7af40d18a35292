// The bars of the score distribution.

import { byId, counted, element, number } from "./text.js";

/** Few players get few bins, or every bar would be one player high. */
export const binsFor = (players) => Math.min(36, Math.max(6, Math.ceil(2 * Math.sqrt(players))));

/** `score`, if given, marks the bar that holds it. */
export function drawHistogram(bins, score) {
  const chart = byId("histogram");
  while (chart.children.length > bins.length) chart.lastChild.remove();
  while (chart.children.length < bins.length) chart.append(element("div", "bar"));
  const tallest = Math.max(1, ...bins.map((bin) => bin.count));
  const marked = bins.findLast((bin) => bin.low <= score);
  bins.forEach((bin, at) => {
    const bar = chart.children[at];
    bar.role = "listitem";
    bar.title = `${number(bin.low)} to ${number(bin.high)}: ${counted(bin.count, "player")}`;
    bar.ariaLabel = bar.title;
    bar.ariaCurrent = bin === marked ? "true" : null;
    bar.classList.toggle("vacant", !bin.count);
    bar.style.setProperty("--height", bin.count / tallest);
  });
  byId("axis").replaceChildren(...ticks(bins));
  byId("spread").hidden = !bins.length;
}

/** As many edges as there is room for, and the roundest ones. */
function ticks(bins) {
  if (!bins.length) return [];
  const edges = [...bins.map((bin) => bin.low), bins.at(-1).high];
  const width = edges[1] - edges[0];
  const room = 32 / (Math.max(...edges.map((edge) => number(edge).length)) + 2);
  const stride = [1, 2, 5, 10, 20].find((each) => bins.length / each <= room) ?? bins.length;
  const reach = 0.35 / room; // Of the chart's width, by half a label.
  return edges.flatMap((edge, at) => {
    if (width ? Math.round(edge / width) % stride : at) return [];
    const along = width ? at / bins.length : 0.5;
    const end = along < reach ? "first" : along > 1 - reach ? "last" : "";
    const tick = element("span", end, number(edge));
    tick.style.setProperty("--along", along);
    return [tick];
  });
}
