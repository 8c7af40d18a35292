// Scores that an operator types. They are read as the page writes them, in the browser's language.

const grouped = new Intl.NumberFormat(undefined, { useGrouping: "always" });
const DIGITS = Array.from({ length: 10 }, (_, digit) => grouped.format(digit));

/** With the characters that a keyboard has. */
function plain(text) {
  const latin = [...text].map((each) => (DIGITS.includes(each) ? DIGITS.indexOf(each) : each));
  return latin.join("").replace(/\s/g, " ").replaceAll("’", "'").replaceAll("−", "-");
}

const [GROUP, DECIMAL] = ["group", "decimal"].map((wanted) =>
  plain(grouped.formatToParts(1234.5).find(({ type }) => type === wanted).value),
);

/** Reads 1,234.5 or 1:02:03.5, perhaps with its unit. Anything else is NaN. */
export function parseScore(typed, unit) {
  const bare = unit && typed.trim().endsWith(unit) ? typed.trim().slice(0, -unit.length) : typed;
  const [, sign, size] = /^([-+]?)(.*)$/.exec(plain(bare).trim());
  // A point is understood in any language that does not put it between thousands.
  const point = size.includes(DECIMAL) || GROUP === "." ? DECIMAL : ".";
  const [whole, fraction = "0", ...rest] = size.split(point);
  if (rest.length || !/^\d+$/.test(fraction)) return NaN;
  return Number(`${wholeNumber(whole)}.${fraction}`) * (sign === "-" ? -1 : 1);
}

/** Separators count only where the page would put them: a German 8.5 is a mistake, and not 85. */
function wholeNumber(text) {
  if (/^\d+(:[0-5]\d){0,2}$/.test(text))
    return text.split(":").reduce((sum, part) => sum * 60 + Number(part), 0);
  const digits = text.replaceAll(GROUP, "");
  return /^\d+$/.test(digits) && plain(grouped.format(digits)) === text ? Number(digits) : NaN;
}
