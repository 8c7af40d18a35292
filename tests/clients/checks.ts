// Uses the generated types. It must compile under `strict`, and throws if a check fails.
import createClient from "openapi-fetch";
import type { components, paths } from "./leaderboard.js";

type Schemas = components["schemas"];

function same(expected: unknown, actual: unknown) {
  const [wanted, got] = [JSON.stringify(expected), JSON.stringify(actual)];
  if (wanted !== got) throw new Error(`expected ${wanted}, but got ${got}`);
}

// A field with a default may be left out.
({ scores: [] }) satisfies Schemas["Batch"];
({ submissions: [] }) satisfies Schemas["Commit"];
({ keys: [] }) satisfies Schemas["Friends"];
({ new_name: "final" }) satisfies Schemas["Clone"];
({ columns: [{ name: "Laps" }] }) satisfies Schemas["Description"];
({}) satisfies Schemas["MoreAttempts"];

// Unions and boxed values keep their types, and are not `unknown`.
(entry: Schemas["Entry"]): [string | number, number | number[]] => [entry.key, entry.score];
(board: Schemas["Board"]): Schemas["Board"] => ({ ...board, rules: { cap: 1 } });
(rules: Required<Schemas["Rules"]>): [boolean, number, string | number] => [
  rules.settles,
  rules.min_score,
  rules.opens,
];

export async function aSteamIdStaysOnePlayer(server: string, token: string) {
  const api = createClient<paths>({ baseUrl: server, headers: { Authorization: `Bearer ${token}` } });
  const params = { path: { name: "steam" } };
  const top = async () => (await api.GET("/v1/boards/{name}/top", { params })).data!.entries;

  await api.PUT("/v1/boards/{name}", { params, body: { keys: "int", update: "add" } });
  await api.POST("/v1/boards/{name}/scores", { params, body: { key: "76561198000000001", score: 1 } });
  const [{ key }] = await top();
  await api.POST("/v1/boards/{name}/scores", { params, body: { key, score: 1 } });
  await api.POST("/v1/boards/{name}/batch", { params, body: { scores: [{ key, score: 1 }] } });
  same([["76561198000000001", 3]], (await top()).map((entry) => [entry.key, entry.score]));
}
