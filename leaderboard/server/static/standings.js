// A table of entries whose rows slide to their new places.

import { columnsOf, formatsFor } from "./scores.js";
import { button, element, nameOf, number, setChildren, setText, widest } from "./text.js";

const SLIDE = { duration: 650, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };
const ARROW_MS = 5000;
const SHORTEST_NAME_EM = 4;
const LONGEST_NAME_EM = 20;
const SPARE_EM = 0.8; // Text is a little wider in some sizes than it was measured.
const PADDING_EM = 1.3; // Of a row, and between its cells, as standings.css sets them.
const BETWEEN_CELLS_EM = 0.7;
const SCORES_BESIDE_NAME_EM = 8; // On a phone.
const ZONES = { up: "Goes up", down: "Goes down" };
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

class Row {
  constructor(key, columns, { onPick, onManage }) {
    this.node = element("tr");
    this.node.dataset.key = key;
    this.rank = element("span", "badge");
    this.name = element("button", "name");
    this.name.dir = "auto";
    this.tags = element("span", "tags");
    this.arrow = element("span", "arrow");
    this.arrow.ariaHidden = "true";
    this.scores = columns.map((_, at) => element("td", at ? "score more" : "score points"));
    this.gap = element("td", "gap");
    this.manage = button("manage", "⋯", (event) => {
      event.stopPropagation();
      onManage(key);
    });
    const [rank, player, actions] = ["rank", "player", "actions"].map((name) =>
      element("td", name),
    );
    rank.append(this.rank);
    player.append(this.name, this.tags, this.arrow);
    actions.append(this.manage);
    this.node.append(rank, player, ...this.scores, this.gap, actions);
    this.node.addEventListener("click", () => onPick(key));
  }

  show(entry, { formats, lead, zone, withKey }) {
    const before = this.entry;
    this.entry = entry;
    const [name, values] = [nameOf(entry), columnsOf(entry)];
    const key = withKey && name !== entry.key ? [entry.key] : [];
    Object.assign(this.node.dataset, { rank: entry.rank, zone });
    this.rank.title = ZONES[zone] ?? "";
    this.name.title = entry.key;
    this.manage.ariaLabel = this.manage.title = `Manage ${name}`;
    setText(this.rank, number(entry.rank));
    setText(this.name, name);
    setText(this.tags, [...key, ...Object.values(entry.segments)].join(" · "));
    this.scores.forEach((cell, at) => setText(cell, formats[at].score(values[at])));
    setText(this.gap, lead ? formats[0].gap(values[0], columnsOf(lead)[0]) : "");
    if (before && before.rank !== entry.rank) this.#point(before.rank - entry.rank);
    if (before && String(before.score) !== String(entry.score)) this.#flash();
  }

  #point(places) {
    this.arrow.dataset.way = places > 0 ? "up" : "down";
    this.arrow.textContent = number(Math.abs(places));
    clearTimeout(this.fading);
    this.fading = setTimeout(() => delete this.arrow.dataset.way, ARROW_MS);
  }

  #flash() {
    if (!stillness.matches) this.scores[0].animate([{ color: "var(--up)", offset: 0 }], 1600);
  }
}

function headings([who, ...scores]) {
  const row = element("tr");
  const cells = [
    ["", "Rank"],
    ["", who],
    ...scores.map((name) => ["score", name]),
    ["gap", "To first"],
  ];
  row.append(
    ...cells.map(([kind, text]) => Object.assign(element("th", kind, text), { scope: "col" })),
  );
  return row;
}

export class Standings {
  #rows = new Map();
  #lastFocus = null; // The control that had the focus, and its row's key and index.
  rowWidth = 0; // In em. It only grows, or the type would keep changing size.

  /** `actions` are `onPick` and `onManage`, which get a row's key. */
  constructor(table, actions) {
    Object.assign(this, { table, actions, body: table.tBodies[0] });
    this.body.addEventListener("keydown", (event) => this.#step(event));
  }

  clear() {
    this.#noteFocus();
    this.#rows.clear();
    this.rowWidth = 0;
    this.body.replaceChildren();
    this.#refocus();
  }

  /**
   * Gaps are to `lead`. Keys are shown with `withKeys`, or where two rows have the same name.
   * `beforeSliding` may change the layout, once the rows are in their new order.
   */
  show(entries, columns, options = {}) {
    const { lead, zoneOf = () => "", withKeys = false, beforeSliding = () => {} } = options;
    const places = this.#places();
    this.#noteFocus();
    const formats = formatsFor(columns, lead ? [lead, ...entries] : entries);
    const names = entries.map(nameOf);
    const rows = new Map();
    entries.forEach((entry, at) => {
      const row = this.#rows.get(entry.key) ?? new Row(entry.key, columns, this.actions);
      const withKey = withKeys || names.indexOf(names[at]) !== names.lastIndexOf(names[at]);
      row.show(entry, { formats, lead, zone: zoneOf(at), withKey });
      rows.set(entry.key, row);
    });
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.node.remove();
    [...rows.values()].forEach(({ node }, at) => {
      if (this.body.children[at] !== node) this.body.insertBefore(node, this.body.children[at]);
    });
    this.#rows = rows;
    this.#measure(columns);
    this.mark(this.marked);
    this.#refocus();
    beforeSliding();
    if (places.size && !stillness.matches) this.#slide(places);
  }

  /** One row of headings for each list that the big screen sets side by side. */
  showHeadings(noun, columns, lists) {
    const titles = [noun === "team" ? "Team" : "Player", ...columns.map(({ name }) => name)];
    setChildren(this.table.tHead, Array(lists).fill(titles), headings);
  }

  /** Each row is a grid of its own, so that it can slide. Common widths line their cells up. */
  #measure(columns) {
    const width = (cell) => widest([...this.#rows.values()].map((row) => cell(row).textContent));
    const rank = Math.max(
      2,
      width((row) => row.rank),
    );
    const name = Math.min(
      LONGEST_NAME_EM,
      width((row) => row.name),
    );
    const gap = Math.max(3.2, 0.7 * width((row) => row.gap));
    const scores = columns.map((column, at) => {
      const heading = this.table.tHead ? Math.min(6, 0.75 * widest([column.name])) : 0;
      return (
        Math.max(
          heading,
          width((row) => row.scores[at]),
        ) + 0.1
      );
    });
    const cells = [rank, ...scores].map((each) => each + BETWEEN_CELLS_EM);
    const numbers = cells.reduce((sum, each) => sum + each, PADDING_EM);
    const nameAndGap = Math.max(SHORTEST_NAME_EM, name) + BETWEEN_CELLS_EM + gap;
    this.rowWidth = Math.max(this.rowWidth, numbers + nameAndGap + SPARE_EM);
    const sizes = {
      "--rank": `${rank}em`,
      "--scores": scores.map((each) => `${each}em`).join(" "),
      "--gap": gap,
      "--numbers": numbers,
      "--needed": this.rowWidth,
    };
    for (const [each, size] of Object.entries(sizes)) this.table.style.setProperty(each, size);
    const crowded = scores.length === 2 && scores[0] + scores[1] > SCORES_BESIDE_NAME_EM;
    this.table.classList.toggle("wide", scores.length > 2 || crowded);
  }

  /** Moving or removing a row takes the focus from it. An empty table leaves it with its card. */
  #noteFocus() {
    const control = document.activeElement;
    if (this.body.contains(control)) {
      const { dataset, sectionRowIndex } = control.closest("tr");
      this.#lastFocus = { control, key: dataset.key, at: sectionRowIndex };
    } else if (control !== this.table.parentElement) this.#lastFocus = null;
  }

  /** Gives the focus back to the same player's row, or else to the one in its place. */
  #refocus() {
    if (!this.#lastFocus) return;
    const { control, key, at } = this.#lastFocus;
    const row = this.#rows.get(key)?.node ?? this.body.children[at] ?? this.body.lastChild;
    const target = control.isConnected ? control : row?.querySelector(".name");
    (target ?? this.table.parentElement).focus({ preventScroll: true });
    if (target) this.#lastFocus = null;
  }

  /** Highlights one player. Tab stops at that row, or else at the first. */
  mark(key) {
    this.marked = key;
    const stop = this.#rows.has(key) ? key : this.#rows.keys().next().value;
    for (const [each, row] of this.#rows) {
      row.node.ariaCurrent = each === key ? "true" : null;
      row.name.tabIndex = row.manage.tabIndex = each === stop ? 0 : -1;
    }
  }

  /** Where each row is seen now, also in the middle of a slide. */
  #places() {
    return new Map([...this.body.children].map((node) => [node, node.getBoundingClientRect()]));
  }

  #slide(before) {
    for (const row of this.#rows.values()) row.sliding?.cancel();
    const after = this.#places();
    for (const row of this.#rows.values()) {
      const [from, to] = [before.get(row.node), after.get(row.node)];
      const [x, y] = from ? [from.left - to.left, from.top - to.top] : [0, to.height];
      if (Math.abs(x) + Math.abs(y) < 1) continue;
      const zIndex = y > 0 ? 2 : 1; // Those who climb pass in front.
      const start = { translate: `${x}px ${y}px`, opacity: from ? 1 : 0, zIndex };
      row.sliding = row.node.animate([start, { translate: "0 0", opacity: 1, zIndex }], SLIDE);
    }
  }

  #step(event) {
    const row = event.target.closest("tr");
    const next = {
      ArrowDown: row.nextElementSibling,
      ArrowUp: row.previousElementSibling,
      Home: this.body.firstElementChild,
      End: this.body.lastElementChild,
    }[event.key];
    if (!next) return;
    event.preventDefault();
    next.querySelector(`.${event.target.className}`).focus();
  }
}
