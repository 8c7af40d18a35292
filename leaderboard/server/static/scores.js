// Scores as people read them: numbers or times, with the digits that tell them apart.

const MOST_DECIMALS = 20;

export const columnsOf = (entry) => [entry.score].flat();

/** Without the noise in a float's last digits, as in 117.77000000000001. */
const clean = (value) => (Math.abs(value) < 1e12 ? Number(value.toPrecision(15)) : value);
const round = (value, decimals) => Number(value.toFixed(decimals));

/** All decimals where there are up to three. Otherwise two, or what keeps unequal values unequal. */
function decimalsOf(values) {
  const distinct = [...new Set([0, ...values.map(clean)])];
  const rounded = (decimals) => distinct.map((value) => round(value, decimals));
  const exact = [0, 1, 2, 3].find((each) =>
    rounded(each).every((value, at) => value === distinct[at]),
  );
  let decimals = exact ?? 2;
  while (decimals < MOST_DECIMALS && new Set(rounded(decimals)).size < distinct.length) decimals++;
  return decimals;
}

function fixed(value, decimals, options) {
  const digits = { minimumFractionDigits: decimals, maximumFractionDigits: decimals };
  return value.toLocaleString(undefined, { ...digits, ...options });
}

/** 3723.5 is 1:02:03.5. */
export function asTime(seconds, decimals = 0) {
  const total = round(seconds, decimals);
  const [hours, minutes] = [Math.floor(total / 3600), Math.floor(total / 60) % 60];
  const rest = fixed(total % 60, decimals, { minimumIntegerDigits: 2 });
  return hours ? `${hours}:${String(minutes).padStart(2, "0")}:${rest}` : `${minutes}:${rest}`;
}

/** Writes one column's values, all with the same decimals. */
export class Format {
  constructor({ format, decimals, unit }, values) {
    this.isTime = format === "time";
    this.decimals = decimals ?? decimalsOf(values);
    this.unit = unit ? `\u00a0${unit}` : "";
  }

  bare(value) {
    const size = (this.isTime ? asTime : fixed)(
      round(Math.abs(value), this.decimals),
      this.decimals,
    );
    return round(value, this.decimals) < 0 ? `−${size}` : size;
  }

  score(value) {
    return this.bare(value) + this.unit;
  }

  /** The difference of the two as they are shown, so that it adds up. */
  gap(value, lead) {
    const difference = round(value, this.decimals) - round(lead, this.decimals);
    if (!difference) return "";
    const [sign, size] = [difference > 0 ? "+" : "−", Math.abs(difference)];
    if (this.isTime && size >= 60) return sign + asTime(size, this.decimals);
    if (size >= 1e5) return sign + size.toLocaleString(undefined, { notation: "compact" });
    return sign + fixed(size, this.decimals);
  }
}

export function formatsFor(columns, entries) {
  const scores = entries.map(columnsOf);
  return columns.map(
    (column, at) =>
      new Format(
        column,
        scores.map((score) => score[at]),
      ),
  );
}

export function scoreText(formats, entry) {
  return columnsOf(entry)
    .map((value, at) => formats[at].score(value))
    .join(" · ");
}
