// The controls that choose a board, a period, a segment and the number of rows.

import { boardPath, get } from "./api.js";
import { choose, linkTo } from "./choices.js";
import { byId, element } from "./text.js";

const MOST_TABS = 8;
const ROWS = ["10", "20", "50", "100"];

const onBoard = (board) => ({ board, period: "", segment: "", player: "" });

/** Leaves equal options alone, since replacing them would close an open list. */
function fill(select, options, value) {
  if (!options.some(([, each]) => each === value)) options.push([value, value]);
  const present = [...select.options].map((option) => [option.textContent, option.value]);
  if (JSON.stringify(present) !== JSON.stringify(options)) {
    select.replaceChildren(...options.map(([text, each]) => new Option(text, each)));
  }
  if (select.value !== value) select.value = value;
}

function tab(name) {
  const link = element("a", "", name);
  link.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    choose(onBoard(name));
  });
  return link;
}

export async function boardNames(signal) {
  const names = [];
  for (let cursor = ""; cursor !== null && names.length < 5000; ) {
    const page = await get("boards", { cursor }, signal);
    names.push(...page.boards);
    cursor = page.next;
  }
  return names;
}

export function showBoards(names, current) {
  const [nav, picker] = [byId("boards"), byId("board-picker")];
  const tabs = names.length > MOST_TABS ? [] : names;
  if ([...nav.children].map((link) => link.textContent).join("\n") !== tabs.join("\n")) {
    nav.replaceChildren(...tabs.map(tab));
  }
  for (const link of nav.children) {
    link.href = linkTo(onBoard(link.textContent));
    link.ariaCurrent = link.textContent === current ? "page" : null;
  }
  picker.hidden = !names.length;
  fill(picker, names.map((name) => [name, name]), current);
}

export async function showPickers({ name, kind, rules }, { period, segment, rows }, signal) {
  const path = boardPath(name);
  const segmentOptions = async (each) => {
    const { values } = await get(`${path}/segments/${encodeURIComponent(each)}`, { period }, signal);
    return values.slice(0, 1000).map((value) => [`${each}: ${value}`, `${each}:${value}`]);
  };
  fill(byId("rows"), ROWS.map((count) => [`Top ${count}`, count]), rows);
  byId("period-label").hidden = kind !== "periodic";
  byId("segment-label").hidden = !rules.segments.length;
  if (kind === "periodic") {
    const { periods, current } = await get(`${path}/periods`, {}, signal);
    const past = periods.map(({ key }) => key).filter((key) => key !== current);
    fill(byId("period"), [["Current", ""], ...past.reverse().map((key) => [key, key])], period);
  }
  const segments = await Promise.all(rules.segments.map(segmentOptions));
  fill(byId("segment"), [["Everyone", ""], ...segments.flat()], segment);
}

byId("board-picker").addEventListener("change", ({ target }) => choose(onBoard(target.value)));
for (const name of ["period", "segment", "rows"]) {
  byId(name).addEventListener("change", ({ target }) => choose({ [name]: target.value }));
}
