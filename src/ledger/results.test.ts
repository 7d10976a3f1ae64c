import { expect, test } from "vitest";
import { scene } from "../../test/kit/agent.ts";
import { lines } from "../../test/kit/repository.ts";
import { openLedgerDatabase } from "../store/ledger-database.ts";
import { openWorkspace } from "../tree/workspace.ts";
import { findWorktree } from "../workspace/repository.ts";
import { openLedger } from "./ledger.ts";
import { recentCalls } from "./records/calls.ts";
import { factsOf } from "./results.ts";
import { sweep } from "./sweep.ts";

/** Runs these commands for real, and says whether each result still holds. */
function holdings(commands, afterwards = () => undefined) {
  const { repo, agent } = scene({ "a.ts": lines(100), "b.ts": lines(100) });
  for (const command of commands) agent.shell(command);
  afterwards(repo);

  const database = openLedgerDatabase(repo.store);
  const workspace = openWorkspace(findWorktree(repo.root), repo.home, Date.now() + 60_000);
  return database.transaction(() => {
    const place = { database, workspace, now: Date.now(), root: repo.root };
    const ledger = openLedger(place, { host: "claude", session: agent.session, agent: "" });
    sweep(ledger);
    return recentCalls(database, ledger.context.id, commands.length)
      .reverse()
      .map((call) => factsOf(ledger, call).holding);
  });
}

test("results follow the files as they are now", () => {
  const commands = ["head -20 a.ts", "tail -20 a.ts", "tail -40 a.ts", "head -5 b.ts", "node -p 1"];
  const found = holdings(commands, (repo) => repo.personReplaces("b.ts", "value3 ", "other "));

  expect(found).toEqual(["current", "superseded", "current", "stale", "temporary"]);
});

test("a test that passed is verified until something changes", () => {
  expect(holdings(["head -1 a.ts", "node --test"])).toEqual(["current", "verified"]);
  expect(holdings(["node --test", "echo >> a.ts"])[0]).toBe("stale");
});

test("a test whose exit code a pipe hides is never verified", () => {
  expect(holdings(["node --test | tail"])).toEqual(["temporary"]);
});
