// The way to any place of a long board.

import { choose, chosen } from "./choices.js";
import { byId, number, setText } from "./text.js";

export function showPager({ from, rows, count }) {
  const last = Math.min(count, from + rows - 1);
  if (from > Math.max(1, count)) return choose({ from: Math.max(1, count - rows + 1) });
  byId("pager").hidden = from === 1 && last === count;
  setText(byId("places"), `${number(from)}–${number(last)} of ${number(count)}`);
  // A button that is really disabled would lose the focus.
  byId("earlier").ariaDisabled = String(from === 1);
  byId("later").ariaDisabled = String(last === count);
}

function turn({ currentTarget }, pages) {
  const { from, rows } = chosen();
  if (currentTarget.ariaDisabled !== "true") choose({ from: Math.max(1, from + pages * rows) });
}

byId("earlier").addEventListener("click", (event) => turn(event, -1));
byId("later").addEventListener("click", (event) => turn(event, 1));
byId("pager").addEventListener("submit", (event) => {
  event.preventDefault();
  choose({ from: byId("place").valueAsNumber });
  byId("place").value = "";
});
