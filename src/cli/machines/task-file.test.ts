import { expect, test } from "vitest";
import { repository } from "../../../test/kit/repository.ts";
import { ONE, THREE, vector } from "../../../test/vectors/reference.ts";
import { decideOn } from "../../config/keys.ts";
import { openDataDatabase } from "../../store/data-database.ts";
import { extend } from "../../tasks/chain.ts";
import { readTaskFile } from "../../tasks/file/read.ts";
import { sharedLength, storeLog } from "../../tasks/signed.ts";

const ID = "t0000001";

function holding(...names) {
  const repo = repository();
  const database = openDataDatabase(repo.store, { create: true });
  const logs = names.map((name) => readTaskFile({ name, bytes: Buffer.from(vector(name)) }));
  for (const log of logs) database.transaction(() => storeLog(database, log, 0));
  return { repo, database, logs };
}

test("export replaces an older copy of its task and nothing else, and signs what had no signature", () => {
  const { repo, database, logs } = holding("task");
  expect(repo.holdstrue(["task", "export", "t0", "-o", "-"]).stdout).toBe(
    vector("task").replace('"format": 1', '"format": 2'),
  );

  repo.write(`${ID}.tw`, vector("task"));
  repo.write("other.tw", vector("feature"));
  extend(database, ID, logs[0].events.at(-1), { kind: "runner" }, [{ type: "expired" }]);
  expect(repo.json("task", "export", ID)).toMatchObject({ file: `${ID}.tw`, events: 10 });
  expect(sharedLength(database, ID)).toBe(10);
  expect(repo.holdstrue(["task", "export", ID, "-o", "other.tw"]).stderr).toContain("is no copy of task");

  database.transaction(() => storeLog(database, logs[0], 9));
  expect(repo.holdstrue(["task", "export", ID]).stderr).toContain("that this store lacks");
  expect([JSON.parse(repo.read(`${ID}.tw`)).signatures.length, repo.read("other.tw")]).toEqual([4, vector("feature")]);
});

test("export points a forest and its tasks to sync", () => {
  const { repo, logs } = holding("forest", "merge");

  for (const { id } of logs)
    expect(repo.holdstrue(["task", "export", id])).toMatchObject({
      status: 2,
      stderr: expect.stringContaining("`holdstrue sync`"),
    });
});

test("verify and key need no repository, and only a person decides on a key", () => {
  const repo = repository();
  const run = (args, options) => repo.holdstrue(args, { cwd: repo.home, ...options });
  repo.write(`${repo.home}/a.tw`, vector("task"));
  decideOn(repo.home, THREE.device, "trusted", "lost");

  expect(run(["key", "trust", `ed25519:${ONE.device}`, "--name", "laptop"]).status).toBe(0);
  expect(run(["key", "revoke", "laptop"], { env: { HOLDSTRUE_TASK: ID } }).stderr).toContain("A person must");
  expect(run(["key", "revoke", "lost"]).status).toBe(0);
  expect(run(["key", "show"]).stdout).toMatch(/This device: ed25519:.*device-key.pem.*revoked \(lost\).*trusted/s);
  expect(JSON.parse(run(["task", "verify", "a.tw", "--json"]).stdout)).toMatchObject({
    valid: true,
    trusted: false,
    payload: { phase: "accept" },
    signers: [{ name: "laptop", trust: "trusted", number: 6 }, { trust: "unknown" }, { trust: "revoked" }],
  });
  expect(run(["task", "verify", "-"], { input: vector("task").replace("It adds.", "") })).toMatchObject({
    status: 1,
    stdout: expect.stringContaining("stdin is refused: event 4 was altered"),
  });
  expect(run(["task", "verify", "absent.tw"]).status).toBe(2);
});
