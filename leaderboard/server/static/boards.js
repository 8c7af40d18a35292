// The choice of boards: tabs while they all fit, and otherwise a list that can be filtered.

import { get } from "./api.js";
import { chosen, linkTo } from "./choices.js";
import { openChooser, optionLink } from "./chooser.js";
import { byId, number, setChildren, setText } from "./text.js";

const MOST_TABS = 8;

let labels = new Map(); // Of the first page of boards, by name.
let partial = false; // Whether there are more pages.

/** The followed player comes along. */
export const onBoard = (board) => ({
  board,
  period: "",
  segment: "",
  cohort: "",
  teams: "",
  team: "",
  from: 1,
});

export const labelOf = (name) => labels.get(name) ?? name;

/** Each board's title by its name. Boards that share a title get their names added. */
function labelsIn(pages) {
  const given = new Map(pages.flatMap((page) => Object.entries(page.titles)));
  const titleOf = (name) => given.get(name) ?? name;
  const names = pages.flatMap((page) => page.boards);
  const alike = Map.groupBy(names, titleOf);
  const label = (name, title) =>
    alike.get(title).length > 1 && title !== name ? `${title} (${name})` : title;
  return new Map(names.map((name) => [name, label(name, titleOf(name))]));
}

const asOption = ([name, label]) => ({ name, label, choice: onBoard(name) });

/** Shows the first boards, and gives their names. */
export async function readBoards(signal) {
  const page = await get("boards", {}, signal);
  [labels, partial] = [labelsIn([page]), Boolean(page.next)];
  showBoards();
  return page.boards;
}

async function readEveryBoard(signal) {
  const pages = [];
  do pages.push(await get("boards", { cursor: pages.at(-1)?.next }, signal));
  while (pages.at(-1).next);
  return [...labelsIn(pages)].map(asOption);
}

export function forgetBoards() {
  [labels, partial] = [new Map(), false];
  showBoards();
}

function showBoards() {
  const [tabs, opener] = [byId("boards"), byId("all-boards")];
  const options = labels.size > MOST_TABS ? [] : [...labels].map(asOption);
  setChildren(tabs, options, optionLink);
  options.forEach(({ name, choice }, at) => {
    tabs.children[at].href = linkTo(choice);
    tabs.children[at].ariaCurrent = name === chosen().board ? "page" : null;
  });
  const crowded = labels.size > MOST_TABS || tabs.scrollWidth > tabs.clientWidth;
  tabs.classList.toggle("crowded", crowded);
  opener.hidden = !crowded;
  setText(opener, `Boards (${number(labels.size)}${partial ? "+" : ""})`);
}

byId("all-boards").addEventListener("click", () => openChooser("Boards", readEveryBoard));
for (const event of ["resize", "choice", "popstate"]) addEventListener(event, showBoards);
