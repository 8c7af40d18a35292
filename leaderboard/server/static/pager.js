// The way to any place of a long board.

import { choose, chosen } from "./choices.js";
import { byId, number, setText } from "./text.js";

/** `length` is the number of rows on show. They may be newer than the view's count. */
export function showPager({ from, count }, length) {
  const last = from + length - 1;
  const total = Math.max(count, last);
  byId("pager").hidden = from === 1 && last === total;
  setText(byId("places"), `${number(from)}–${number(last)} of ${number(total)}`);
  // A button that is really disabled would lose the focus.
  byId("earlier").ariaDisabled = String(from === 1);
  byId("later").ariaDisabled = String(last === total);
}

/** For a place that lies past the end. */
export function goToLastPage({ count, rows }) {
  choose({ from: Math.max(1, count - rows + 1) });
}

function goTo(place) {
  choose({ from: Math.max(1, place) });
  if (byId("standings").getBoundingClientRect().top < 0) scrollTo(0, 0);
}

function turn({ currentTarget }, pages) {
  const { from, rows } = chosen();
  if (currentTarget.ariaDisabled !== "true") goTo(from + pages * rows);
}

byId("earlier").addEventListener("click", (event) => turn(event, -1));
byId("later").addEventListener("click", (event) => turn(event, 1));
byId("pager").addEventListener("submit", (event) => {
  event.preventDefault();
  goTo(Math.min(byId("place").valueAsNumber, Number.MAX_SAFE_INTEGER));
  byId("place").value = "";
});
