// A dialog that filters a list which is too long for tabs or for a picker.

import { choose, linkTo } from "./choices.js";
import { byId, element, folded, number, setChildren, setText } from "./text.js";

const MOST_LISTED = 200;

const [dialog, filter] = [byId("chooser"), byId("chooser-filter")];

let options = null; // Once they are read.
let reading = new AbortController();

/** An option has a `label`, the `choice` that it makes, and a `name` that also finds it. */
export function optionLink({ label, choice }) {
  const node = Object.assign(element("a", "", label), { href: linkTo(choice) });
  node.addEventListener("click", (event) => {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    dialog.close();
    choose(choice, "pushState");
  });
  return node;
}

function showMatches() {
  if (!options) return;
  const words = folded(filter.value).split(" ");
  const matches = options.filter(({ text }) => words.every((word) => text.includes(word)));
  const hasWholeWords = ({ text }) => words.every((word) => ` ${text} `.includes(` ${word} `));
  matches.sort((a, b) => hasWholeWords(b) - hasWholeWords(a)); // "Clan 39" comes before "Clan 139".
  setChildren(byId("chooser-list"), matches.slice(0, MOST_LISTED), optionLink);
  const unlisted = matches.length - MOST_LISTED;
  const more = unlisted > 0 ? `${number(unlisted)} more. Type to find them.` : "";
  setText(byId("chooser-note"), matches.length ? more : "Nothing matches.");
}

/** `readOptions` gets a signal, which aborts when the dialog is closed. */
export async function openChooser(title, readOptions) {
  reading.abort();
  const { signal } = (reading = new AbortController());
  options = null;
  filter.value = "";
  setChildren(byId("chooser-list"), []);
  setText(byId("chooser-note"), "Loading…");
  dialog.ariaLabel = title;
  dialog.showModal();
  try {
    const all = await readOptions(signal);
    options = all.map((each) => ({ ...each, text: folded(`${each.name} ${each.label}`) }));
    showMatches();
  } catch (error) {
    if (!signal.aborted) setText(byId("chooser-note"), `The list did not load: ${error.message}`);
  }
}

// The event comes late, so the dialog may be open again.
dialog.addEventListener("close", () => dialog.open || reading.abort());
filter.addEventListener("input", showMatches);
filter.addEventListener("keydown", (event) => {
  if (event.key !== "Enter") return;
  event.preventDefault(); // Otherwise Enter would also press the button that regains the focus.
  byId("chooser-list").firstChild?.click();
});
