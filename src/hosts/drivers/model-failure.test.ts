import { expect, test } from "vitest";
import { modelFailure } from "./model-failure.ts";

test.each([
  ["Prompt is too long · compacted as far as it can go", 400, "exhausted"],
  ["Codex ran out of room in the model's context window.", undefined, "exhausted"],
  ["Not logged in · Please run /login", undefined, "unusable"],
  ["Missing environment variable: `SCRIPTED_KEY`.", undefined, "unusable"],
  ["There's an issue with the selected model", 404, "unusable"],
  ["API Error: Request rejected (429) · too many requests for this API key", 429, "unavailable"],
  ["API Error: Repeated 529 Overloaded errors.", undefined, "unavailable"],
  ["API Error: Connection refused — a firewall or proxy may be blocking it (ECONNREFUSED)", undefined, "unavailable"],
  ["We’re currently experiencing high demand, which may cause temporary errors.", undefined, "unavailable"],
  ["Connection failed: error sending request", undefined, "unavailable"],
  ["API Error: 400 nope", 400, "crashed"],
])("%s (%s) is %s", (message, status, how) => {
  expect(modelFailure(message, status, "host login")).toEqual({ how, cause: expect.stringContaining(message) });
});
