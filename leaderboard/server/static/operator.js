// Whether the viewer is an operator, and their list of hidden players.

import { get, token } from "./api.js";
import { openPlayerDialog } from "./player_dialog.js";
import { readName } from "./players.js";
import { button, byId, counted, element, setChildren, setText, withKey } from "./text.js";

const MOST_NAMED = 50; // Each costs a request. The others are listed by key.

const names = new Map(); // Of the hidden players of the board on show, by key.

function showTools(on) {
  document.documentElement.classList.toggle("operator", on);
  byId("hidden-players").hidden = !on;
}

export function showSession() {
  byId("sign-in").hidden = Boolean(token.get());
  byId("sign-out").hidden = !token.get();
}

/** Takes the hidden players, and the rows' buttons, off the page. */
export function closeTools() {
  names.clear();
  setChildren(byId("hidden-list"), []);
  showTools(false);
}

function listed(view, [key, name]) {
  const item = element("li");
  item.append(button("", withKey(name, key), () => openPlayerDialog(view, key)));
  return item;
}

export async function showHidden(view, signal) {
  if (!token.get() || view.teams) return;
  const { keys } = await get(`${view.path}/hidden`, {}, signal);
  const learn = async (key) => names.set(key, await readName(view, key, signal));
  await Promise.all(
    keys
      .slice(0, MOST_NAMED)
      .filter((key) => !names.has(key))
      .map(learn),
  );
  const players = keys.map((key) => [key, names.get(key) ?? key]);
  const list = byId("hidden-list");
  const hadFocus = list.contains(document.activeElement);
  setChildren(list, players, (player) => listed(view, player));
  if (hadFocus && !list.contains(document.activeElement)) byId("hidden-players").focus();
  setText(
    byId("hidden-count"),
    keys.length ? `${counted(keys.length, "player")} on this board.` : "Nobody.",
  );
  showTools(true);
}
