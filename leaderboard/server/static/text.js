// Values as people read them. Everything from the store reaches the page as text, never as markup.

export const byId = (id) => document.getElementById(id);

export function element(tag, className = "", text = "") {
  return Object.assign(document.createElement(tag), { className, textContent: text });
}

export function button(className, text, onClick) {
  const node = Object.assign(element("button", className, text), { type: "button" });
  node.addEventListener("click", onClick);
  return node;
}

/** Leaves equal text alone, so that selections last and screen readers do not repeat it. */
export function setText(node, text) {
  if (node.textContent !== text) node.textContent = text;
}

/** A sentence about a name, which is set apart so that its direction cannot reorder the rest. */
export function setSentence(node, name, rest) {
  if (!name) setText(node, "");
  else if (node.textContent !== `${name} ${rest}`)
    node.replaceChildren(element("bdi", "", name), ` ${rest}`);
}

const drawn = new WeakMap();

/** Makes a child of each item, unless the items are as before: that would lose the focus. */
export function setChildren(node, items, make = (item) => item) {
  const content = JSON.stringify(items);
  if (drawn.get(node) === content) return;
  drawn.set(node, content);
  node.replaceChildren(...items.map(make));
}

export function nameOf({ profile, data, key }) {
  const names = [profile?.name, profile?.display_name, data?.name, data?.display_name];
  return names.find((name) => typeof name === "string" && name.trim()) ?? key;
}

export const withKey = (name, key) => (name === key ? key : `${name} (${key})`);

/** For filtering a list that the page holds. Players' names are the server's to compare. */
export function folded(text) {
  const plain = text.normalize("NFKD").replace(/\p{M}/gu, "").toUpperCase().toLowerCase();
  return plain.trim().replace(/\s+/g, " ");
}

export const number = (value) => value.toLocaleString();

export const counted = (count, noun) => `${number(count)} ${noun}${count === 1 ? "" : "s"}`;

const ruler = document.createElement("canvas").getContext("2d");

/** The width in em of the widest text, in bold, and with digits of one width. */
export function widest(texts) {
  ruler.font = `700 100px ${getComputedStyle(document.body).fontFamily}`;
  return Math.max(
    0,
    ...texts.map((text) => ruler.measureText(text.replace(/\d/g, "0")).width / 100),
  );
}
