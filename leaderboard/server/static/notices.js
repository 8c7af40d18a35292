// What stands in for the board while there is none to show.

import { byId, setText } from "./text.js";

export function showOnly(id) {
  for (const each of ["board", "notice", "welcome", "unlock"]) byId(each).hidden = each !== id;
}

export function showNotice(title, text) {
  setText(byId("notice-title"), title);
  setText(byId("notice-text"), text);
  showOnly("notice");
}

export function showWelcome() {
  const board = new URL("v1/boards/arena", location.href).href.replaceAll("'", "%27");
  const commands = [
    'AUTH="Authorization: Bearer ${LEADERBOARD_TOKEN:-$(cat leaderboard.token)}"',
    `curl -X PUT '${board}' -H "$AUTH" -d '{}'`,
    `curl '${board}/scores' -H "$AUTH" -d '{"key": "ana", "score": 120}'`,
  ];
  setText(byId("commands"), commands.join("\n"));
  showOnly("welcome");
}

/** Unless the token is `needed` to read, the viewer may go back to the board. */
export function askForToken({ needed, error = "" }) {
  setText(byId("unlock-title"), needed ? "This server needs its token" : "Sign in as an operator");
  setText(byId("unlock-error"), error);
  byId("stay-out").hidden = needed;
  showOnly("unlock");
  byId("token").focus();
}

byId("copy").addEventListener("click", async ({ target }) => {
  getSelection().selectAllChildren(byId("commands"));
  try {
    await navigator.clipboard.writeText(byId("commands").textContent);
    setText(target, "Copied");
  } catch {
    setText(target, "Selected: copy it now"); // Plain HTTP has no clipboard beyond loopback.
  }
});
