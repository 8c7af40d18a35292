// Fits the standings into the room that the big screen has left for them.

const MOST_LISTS = 5;
const SHORT = 10; // So many rows are one list, with room kept for those that are yet to come.
const WORTH_A_LIST = 1.1; // How much larger the type must get for one more list.

// In em, as big_screen.css sets them.
const LINE = 1.75;
const HEADINGS = 1.3;
const BETWEEN_LISTS = 0.6;

/** How many lists to set side by side, and the largest type in pixels in which they fit. */
function fit(room, rows, rowWidth) {
  let best = { size: -1 };
  for (let lists = 1; lists <= (rows > SHORT ? MOST_LISTS : 1); lists++) {
    const lines = Math.ceil(rows / lists);
    const size = Math.min(
      room.height / (lines * LINE + HEADINGS),
      room.width / (lists * rowWidth + (lists - 1) * BETWEEN_LISTS),
    );
    if (size > best.size * WORTH_A_LIST) best = { lists, lines, size };
  }
  return best;
}

/** Lays out the table of `standings` for so many entries of a view. */
export function makeRoom(standings, view, entries) {
  const { table } = standings;
  const rows = Math.max(Math.min(SHORT, view.rows), entries);
  table.closest("#board").classList.toggle("long", rows > SHORT);
  const { lists, lines, size } = fit(table.getBoundingClientRect(), rows, standings.rowWidth);
  const sizes = {
    "--rows": Math.max(SHORT, entries),
    "--lists": lists,
    "--lines": lines,
    "--fitted": `${size}px`,
  };
  for (const [name, value] of Object.entries(sizes)) table.style.setProperty(name, value);
  standings.showHeadings(view.noun, view.columns, lists);
}
