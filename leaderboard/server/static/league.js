// A league's cohorts, and who goes up and down.

import { number } from "./text.js";

export const WHOLE_LEAGUE = "all"; // No cohort has this name.

export const cohortName = (cohort) => cohort.replace(/-(\d+)$/, ", cohort $1");

/** For each row of the page on show: "up", "down" or "". */
export function zoneOfRow(view) {
  const { up, down } = view.zones;
  return (row) => {
    const place = view.from + row;
    return place <= up ? "up" : down && place > view.count - down ? "down" : "";
  };
}

/** What is said after the name of the followed player. `own` is their entry among `count`. */
export function placeText(view, own, count) {
  if (own) return `is ranked ${number(own.rank)} of ${number(count)}.${seatText(view)}`;
  if (view.tier) return `is in ${view.tier}, with no score in this period yet.`;
  return `is not ranked here.${seatText(view)}`;
}

function seatText({ rules, seat }) {
  if (!seat?.rank) return "";
  const tier = rules.tiers[rules.tiers.indexOf(seat.tier) + seat.move];
  const fate = ["Goes down to", "Stays in", "Goes up to"][seat.move + 1];
  return ` ${fate} ${tier}, from place ${seat.rank} in ${cohortName(seat.cohort)}.`;
}
