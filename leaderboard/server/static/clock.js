// The server's time. The viewer's own clock may be wrong, so it only counts what has passed since.

import { get } from "./api.js";

let origin = performance.timeOrigin;

export const now = () => origin + performance.now();

export async function setClock(signal) {
  const asked = performance.now();
  const answer = await get("time", {}, signal);
  origin = Date.parse(answer.now) - (asked + performance.now()) / 2;
}
