// What the browser remembers. Where it denies storage, values last until the page is left.

export function remembered(area, name) {
  let value = "";
  const attempt = (action) => {
    try {
      action(window[area]);
    } catch {
      // The copy in `value` serves.
    }
  };
  attempt((storage) => (value = storage.getItem(name) ?? ""));
  return {
    get: () => value,
    set(next) {
      value = next;
      attempt((storage) => (next ? storage.setItem(name, next) : storage.removeItem(name)));
    },
  };
}
