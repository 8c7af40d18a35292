// What an operator can change. Each correction is made for one player as the dialog showed them, so
// it names its board, period and submit, and repeating it changes nothing more.
//
// A correction has a `label` for its button, `doing` and `done` to say meanwhile and afterwards, and
// `apply`. It may have `wider`, which gives the same correction for the player's other boards.
// One that cannot be undone has a `question` to ask first.

import { get, send } from "./api.js";
import { labelOf } from "./boards.js";
import { number } from "./text.js";

const MOST_NAMED = 5;

const pathOf = (board) => `boards/${encodeURIComponent(board)}`;
const methodFor = (on) => (on ? "PUT" : "DELETE");

function listed(boards) {
  const rest = boards.length > MOST_NAMED ? [`${number(boards.length - MOST_NAMED)} more`] : [];
  return new Intl.ListFormat("en").format([...boards.slice(0, MOST_NAMED).map(labelOf), ...rest]);
}

/** Those that pass the test. The export also has the boards where the player has no score left. */
async function otherBoards({ view, key, reading }, test) {
  const wanted = { key, keys: view.rules.keys };
  const { exports } = await get("players/-/export", wanted, reading.signal);
  const { boards } = exports[0];
  return Object.keys(boards).filter((name) => name !== view.board && test(boards[name]));
}

export function hiding(player, on) {
  const { view, key } = player;
  const [label, doing, done] = on ? ["Hide", "Hiding", "Hidden"] : ["Unhide", "Unhiding", "Shown"];
  const everywhere = (others) => ({
    label: `${label} on all boards`,
    why: others.length ? `Still ${on ? "shown" : "hidden"} on ${listed(others)}.` : "",
    doing,
    done: `${done} on all boards: ${listed([view.board, ...others])}. This also holds for new ones.`,
    apply: () => send(methodFor(on), "players/-/hidden", { key, keys: view.rules.keys }),
  });
  return {
    label,
    doing,
    done: `${done} on ${labelOf(view.board)}.`,
    apply: () => send(methodFor(on), `${view.path}/hidden/-`, { key }),
    wider: async () => everywhere(await otherBoards(player, ({ hidden }) => hidden !== on)),
  };
}

/** A match is known on other boards by its token. */
export function voiding(player, { id, token }, on) {
  const { view, key } = player;
  const [label, doing, done] = on
    ? ["Void", "Voiding", "Voided"]
    : ["Restore", "Restoring", "Restored"];
  const change = (board, submit) =>
    send(methodFor(on), `${pathOf(board)}/entries/-/voided`, { key, ...submit });
  const isLeft = (submit) => submit.token === token && submit.voided !== on;
  const everywhere = (others) => ({
    label: `${label} on all boards`,
    why: `The match ${token} ${on ? "still counts" : "is still voided"} on ${listed(others)}.`,
    doing,
    done: `${done} on ${listed([view.board, ...others])}.`,
    async apply() {
      for (const board of others) await change(board, { token });
    },
  });
  return {
    label,
    doing,
    done: `${done} on ${labelOf(view.board)}${token ? "" : " only, as the submit has no token"}.`,
    submit: id,
    apply: () => change(view.board, { id }),
    async wider() {
      const others = token ? await otherBoards(player, ({ history }) => history.some(isLeft)) : [];
      return others.length ? everywhere(others) : null;
    },
  };
}

export function settingScore({ view, key, period, place }, score, part) {
  return {
    doing: "Setting the score",
    done: `The score is set on ${place}.`,
    apply: () => send("PUT", `${view.path}/entries/-/score`, { key, period }, { score, part }),
  };
}

export function removingPart({ view, key, period, place, name }, part) {
  const doing = "Removing the part";
  const question = (whom) => `Remove ${part} from ${whom} on ${place}? This cannot be undone.`;
  return {
    question: question(name),
    doing,
    done: `Removed ${part} from this player on ${place}.`,
    apply: () =>
      send("DELETE", `${view.path}/entries/-/parts`, { key, period, part }).catch((error) => {
        if (error.code !== "unknown_part") throw error; // Else an earlier try has removed it.
      }),
    wider: () => ({
      label: "Remove from all players",
      why: "Other players keep theirs.",
      question: question("all players"),
      doing,
      done: `Removed ${part} from all players on ${place}.`,
      apply: () => send("DELETE", `${view.path}/parts`, { period, part }),
    }),
  };
}
