import { expect, test } from "vitest";
import { PushRefused } from "./remote.ts";
import { untilPushed } from "./retry.ts";

const refsAt = (commit) => new Map([["refs/holdstrue/facts", { commit, subject: "" }]]);

/** A remote that is at each of these commits in turn, and a push that it takes only on top of "free". */
function racing(commits, failure = new PushRefused("origin", "rejected")) {
  const tried = [];
  const remote = { fetch: async () => refsAt(commits.shift()) };
  async function push(refs) {
    const [{ commit }] = refs.values();
    tried.push(commit);
    if (commit !== "free") throw failure;
    return "pushed";
  }
  return { tried, run: (options) => untilPushed(remote, ["facts"], push, options) };
}

test("a refused push is made again on what others have pushed meanwhile", async () => {
  const { tried, run } = racing(["b", "b", "c", "free"]);

  expect(await run({ fetched: refsAt("a") })).toBe("pushed");
  expect(tried).toEqual(["a", "b", "b", "c", "free"]);
});

test("a remote that refuses three times without moving is given up", async () => {
  const { tried, run } = racing(["a", "a", "a", "free"]);

  await expect(run()).rejects.toThrow("Could not push to origin: rejected.");
  expect(tried).toHaveLength(3);
});

test("any other error ends it at once, unless a policy waits it out", async () => {
  const away = new Error("away");

  await expect(racing(["a", "free"], away).run()).rejects.toBe(away);
  expect(await racing(["a", "a", "a", "free"], away).run({ policy: () => 0 })).toBe("pushed");
});
