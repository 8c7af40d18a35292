// In the player's dialog: their entries on the other boards.

import { get, orNull } from "./api.js";
import { labelOf, onBoard } from "./boards.js";
import { choose, linkTo } from "./choices.js";
import { formatsFor, scoreText } from "./scores.js";
import { byId, element, number, setText } from "./text.js";
import { View } from "./view.js";

const AT_ONCE = 8; // Each costs a request, for the way in which its scores are shown.

export function clearOtherBoards() {
  byId("other-boards").replaceChildren();
  byId("more-boards").hidden = true;
  setText(byId("other-note"), "");
}

/** Adds the next boards. Trouble with them must not keep the dialog's tools from working. */
export async function addOtherBoards(player, { afresh = false } = {}) {
  if (player.addingBoards) return;
  player.addingBoards = true;
  if (afresh) player.cursor = "";
  try {
    await addPage(player);
  } catch {
    if (player.reading.signal.aborted) return;
    setText(byId("other-note"), "The other boards could not be read.");
    byId("more-boards").hidden = false;
  }
  player.addingBoards = false;
}

async function addPage(player) {
  const { view, key, cursor } = player;
  const { signal } = player.reading;
  const page = await get("players/-/entries", { key, cursor, limit: AT_ONCE }, signal);
  const others = Object.entries(page.entries).filter(([name]) => name !== view.board);
  const items = await Promise.all(others.map((pair) => orNull(item(...pair, signal))));
  signal.throwIfAborted();
  const list = byId("other-boards");
  if (!cursor) list.replaceChildren();
  list.append(...items.filter(Boolean));
  player.cursor = page.next;
  byId("more-boards").hidden = page.next === null;
  setText(byId("other-note"), list.children.length ? "" : "No entry on another board.");
}

async function item(name, entry, signal) {
  const view = new View({ board: name });
  await view.readSummary(signal);
  const choice = { ...onBoard(name), player: entry.key };
  const link = Object.assign(element("a", "", labelOf(name)), { href: linkTo(choice) });
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    byId("player-dialog").close();
    choose(choice, "pushState");
  });
  const node = element("li");
  node.append(
    link,
    element("span", "hint", entry.rank ? `Rank ${number(entry.rank)}` : "Hidden"),
    element("b", "", scoreText(formatsFor(view.columns, [entry]), entry)),
  );
  return node;
}
