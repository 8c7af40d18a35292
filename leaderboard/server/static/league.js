// A league's cohorts, and who goes up and down.

export const WHOLE_LEAGUE = "all"; // No cohort has this name.

const tierOf = (cohort) => cohort.slice(0, cohort.lastIndexOf("-"));

export const cohortName = (cohort) => cohort.replace(/-(\d+)$/, ", cohort $1");

/** How many of the cohort on show go up and down, and to which tiers. */
export function zones({ rules, cohort, count }) {
  const at = cohort ? rules.tiers.indexOf(tierOf(cohort)) : -1;
  if (at < 0) return { up: 0, down: 0 };
  const quota = (name) => (Array.isArray(rules[name]) ? rules[name][at] : (rules[name] ?? 0));
  const [above, below] = [rules.tiers[at + 1], rules.tiers[at - 1]];
  const up = Math.ceil((quota("promote") * count) / quota("size"));
  const down = Math.floor((quota("demote") * count) / quota("size"));
  return { up: above ? up : 0, down: below ? down : 0, above, below };
}

/** For each row of the page on show: "up", "down" or "". */
export function zoneOfRow(view) {
  const { up, down } = zones(view);
  return (row) => {
    const place = view.from + row;
    return place <= up ? "up" : down && place > view.count - down ? "down" : "";
  };
}

export function seatText({ rules, seat }) {
  if (!seat?.rank) return "";
  const tier = rules.tiers[rules.tiers.indexOf(seat.tier) + seat.move];
  const fate = ["Goes down to", "Stays in", "Goes up to"][seat.move + 1];
  return ` ${fate} ${tier}, from place ${seat.rank} in ${cohortName(seat.cohort)}.`;
}
