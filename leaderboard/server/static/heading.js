// What is said about the ranking: its title, its state, and a tournament's countdown and result.

import { now } from "./clock.js";
import { cohortName } from "./league.js";
import { countdown, duration, moment, periodName, roughly, tense } from "./periods.js";
import { formatsFor, scoreText } from "./scores.js";
import { byId, counted, element, nameOf, number, setChildren, setText } from "./text.js";

const MOST_WINNERS = 3;
const WHEN_EMPTY = {
  Live: "No scores yet. They appear here as they arrive.",
  Upcoming: "This has not started yet.",
  Paused: "No scores yet.",
  Frozen: "It has no scores.",
};

export function showTitle(title) {
  setText(byId("title"), title);
  document.title = title ? `${title} · Leaderboard` : "Leaderboard";
}

export function showStatus(state) {
  byId("status").dataset.state = state;
  setText(byId("status"), state);
}

function stateOf(view) {
  const { frozen, settled, rules } = view.summary;
  if (settled) return "Final";
  if (now() >= view.closes) {
    const takesLateResults = now() < view.closes + (rules.late ?? 0) * 1000;
    return rules.settles || takesLateResults ? "Closed" : "Final";
  }
  if (tense(view) < 0) return "Ended";
  if (tense(view) > 0 || now() < view.opens) return "Upcoming";
  if (frozen) return view.isTimed ? "Paused" : "Frozen";
  return "Live";
}

/** The line under the title. The big screen has no pickers, so it names what they chose. */
function facts(view, state) {
  const { rules, kind, current_period: current } = view.summary;
  const end = Math.min(Date.parse(current?.end), view.closes);
  return [
    counted(view.count, view.noun),
    view.segment.replace(":", ": "),
    cohortName(view.cohort),
    kind === "periodic" && periodName(view, view.period),
    state === "Live" && end && `ends in ${roughly(end - now())}`,
    rules.window && `last ${duration(rules.window)}`,
    rules.attempts && `${counted(rules.attempts, "attempt")} each`,
    view.teams && rules.team_best && `the best ${rules.team_best} of each count`,
    [rules.order].flat()[0] === "low" && "lowest wins",
  ]
    .filter(Boolean)
    .map((fact) => fact.replaceAll(" ", "\u00a0")) // A line breaks between facts only.
    .join(" · ");
}

function result({ leaders, columns, rows }) {
  const winners = leaders.filter(({ rank }) => rank === 1);
  if (!winners.length) return "Nobody is ranked";
  if (winners.length > MOST_WINNERS || (winners.length === rows && rows > 1))
    return "First place is shared";
  const names = winners.map((winner) => `\u2068${nameOf(winner)}\u2069`).join(" and ");
  const score = scoreText(formatsFor(columns, leaders), winners[0]);
  return `${names} ${winners.length > 1 ? "win" : "wins"} with ${score}`;
}

/** A tournament's label, headline and detail. */
function news(view, state) {
  const { opens, closes } = view;
  const hasDeadline = Boolean(view.rules.closes); // Seasons count down among the facts.
  if (!view.isTimed) return [];
  if (state === "Upcoming" && now() < opens)
    return ["Opens in", countdown(opens - now()), moment(opens)];
  if (state === "Live" && hasDeadline)
    return ["Closes in", countdown(closes - now()), moment(closes)];
  if (state === "Paused")
    return ["Paused", "No scores are taken for now", hasDeadline ? `Closes ${moment(closes)}` : ""];
  if (state === "Closed") return ["Closed", "The result is not final yet", moment(closes)];
  if (state !== "Final") return [];
  return [
    view.segment || view.cohort ? "Final result in this group" : "Final result",
    result(view),
    "",
  ];
}

function showZones(view) {
  const { up, down, above, below } = view.zones;
  const lines = [
    up && ["up", `Top ${number(up)}: up to ${above}`],
    down && ["down", `Bottom ${number(down)}: down to ${below}`],
  ];
  setChildren(byId("zones"), lines.filter(Boolean), ([way, text]) => element("span", way, text));
}

export function showHeading(view) {
  const state = stateOf(view);
  showTitle(view.summary.display.title ?? view.board);
  showStatus(state);
  setText(byId("facts"), facts(view, state));
  setText(byId("empty"), WHEN_EMPTY[state] ?? "It ended with no scores.");
  const parts = news(view, state);
  byId("tournament").hidden = !parts.length;
  parts.forEach((text, at) => setText(byId("tournament").children[at], text));
  showZones(view);
}
