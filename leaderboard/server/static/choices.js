// What the viewer has chosen. It lives in the URL, so any view can be bookmarked or shared.

const DEFAULTS = { board: "", period: "", segment: "", player: "", rows: "10", stage: "", theme: "" };

export function chosen() {
  const query = new URLSearchParams(location.search);
  const pairs = Object.entries(DEFAULTS).map(([name, usual]) => [name, query.get(name) || usual]);
  return Object.fromEntries(pairs);
}

export function linkTo(changes) {
  const pairs = Object.entries({ ...chosen(), ...changes });
  const query = String(new URLSearchParams(pairs.filter(([name, is]) => is !== DEFAULTS[name])));
  return query ? `?${query}` : location.pathname;
}

export function choose(changes) {
  history["board" in changes ? "pushState" : "replaceState"](null, "", linkTo(changes));
  dispatchEvent(new Event("choice"));
}

/** Calls back now, and whenever one of the named choices changes. */
export function onChoice(names, callback) {
  let last;
  const check = () => {
    const now = JSON.stringify(names.map((name) => chosen()[name]));
    if (now === last) return;
    last = now;
    callback(chosen());
  };
  addEventListener("choice", check);
  addEventListener("popstate", check);
  check();
}
