// A table of entries whose rows slide to their new places.

import { columnsOf, decimalsOf, element, gap, nameOf, number, setText } from "./text.js";

const SLIDE = { duration: 650, easing: "cubic-bezier(0.2, 0.8, 0.2, 1)" };
const ARROW_MS = 5000;
const stillness = matchMedia("(prefers-reduced-motion: reduce)");

class Row {
  constructor(key, onPick) {
    this.node = element("tr");
    this.node.dataset.key = key;
    this.rank = element("span", "badge");
    this.name = element("button", "name");
    this.name.dir = "auto";
    this.tags = element("span", "tags");
    this.arrow = element("span", "arrow");
    this.arrow.ariaHidden = "true";
    this.score = element("span", "points");
    this.more = element("span", "more");
    const cells = ["rank", "player", "score", "gap"].map((name) => element("td", name));
    this.gap = cells[3];
    cells[0].append(this.rank);
    cells[1].append(this.name, this.tags, this.arrow);
    cells[2].append(this.score, this.more);
    this.node.append(...cells);
    this.node.addEventListener("click", () => onPick(key));
  }

  show(entry, decimals, lead) {
    const before = this.entry;
    this.entry = entry;
    const [first, ...rest] = columnsOf(entry).map((value, at) => number(value, decimals[at]));
    this.node.dataset.rank = entry.rank;
    setText(this.rank, number(entry.rank));
    setText(this.name, nameOf(entry));
    this.name.title = entry.key;
    setText(this.tags, Object.values(entry.segments).join(" · "));
    setText(this.score, first);
    setText(this.more, rest.join(" · "));
    setText(this.gap, gap(columnsOf(entry)[0] - lead, decimals[0]));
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
    if (!stillness.matches) this.score.animate([{ color: "var(--up)", offset: 0 }], 1600);
  }
}

export class Standings {
  #rows = new Map();

  constructor(table, onPick) {
    this.body = table.tBodies[0];
    this.onPick = onPick;
    this.body.addEventListener("keydown", (event) => this.#step(event));
  }

  clear() {
    this.#rows.clear();
    this.body.replaceChildren();
  }

  show(entries) {
    const places = this.#places();
    const focused = this.body.contains(document.activeElement) ? document.activeElement : null;
    const scores = entries.map(columnsOf);
    const decimals = (scores[0] ?? []).map((_, at) => decimalsOf(scores.map((all) => all[at])));
    const rows = new Map();
    for (const entry of entries) {
      const row = this.#rows.get(entry.key) ?? new Row(entry.key, this.onPick);
      row.show(entry, decimals, scores[0][0]);
      rows.set(entry.key, row);
    }
    for (const [key, row] of this.#rows) if (!rows.has(key)) row.node.remove();
    [...rows.values()].forEach(({ node }, at) => {
      if (this.body.children[at] !== node) this.body.insertBefore(node, this.body.children[at]);
    });
    this.#rows = rows;
    const widest = Math.max(2, ...entries.map((entry) => number(entry.rank).length));
    this.body.parentElement.style.setProperty("--digits", widest);
    this.mark(this.marked);
    focused?.focus({ preventScroll: true }); // Moving a row takes the focus from it.
    if (places.size && !stillness.matches) this.#slide(places);
  }

  /** Highlights one player. Theirs, or the first, is the table's one stop for Tab. */
  mark(key) {
    this.marked = key;
    const stop = this.#rows.has(key) ? key : this.#rows.keys().next().value;
    for (const [each, row] of this.#rows) {
      row.node.ariaCurrent = each === key ? "true" : null;
      row.name.tabIndex = each === stop ? 0 : -1;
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
    next.querySelector("button").focus();
  }
}
