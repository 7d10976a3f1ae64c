import { expect, test, vi } from "vitest";
import { EvidenceStore } from "../../src/store/evidence-store.ts";
import { findWorktree } from "../../src/workspace/repository.ts";
import { simulatedAgent } from "../kit/agent.ts";
import { HOUR, hooksOf, withClockBack } from "../kit/faults.ts";
import { project, work } from "../kit/project.ts";
import { lines, repository } from "../kit/repository.ts";
import { FIX, QUICK_CHECK, raise, taskProject } from "../kit/tasks.ts";

const json = (holdstrue, ...args) => JSON.parse(holdstrue([...args, "--json"]).stdout);

test("a failure after the clock is set back outranks the pass before it", () => {
  const repo = project({ test: 'test ! -e "$HOME/down"' });
  expect(repo.check().status).toBe("passed");

  const holdstrue = withClockBack(repo);
  repo.sh('touch "$HOME/down"');
  holdstrue(["check", "--force"]);
  expect(json(holdstrue, "check", "--status").checks[0].status).toBe("failed");
});

test("a run during which a file was changed and changed back proves nothing, though other files have later times", () => {
  const repo = project({ test: "cp src/sum.mjs $HOME/sum; echo > src/sum.mjs; cp $HOME/sum src/sum.mjs" });
  expect(json(withClockBack(repo), "check").checks[0]).toMatchObject({ status: "stale", changed: ["src/sum.mjs"] });
});

test("an earlier run's report is not taken for this one's", () => {
  const repo = project({ test: { run: "true", report: "out.tap" } }, { files: { ".gitignore": "out.tap\n" } });
  repo.write("out.tap", "TAP version 13\nok 1 adds\n1..1\n");
  expect(withClockBack(repo)(["check"]).stdout).toContain("did not write out.tap");
});

test("the stop guard sees what a turn writes after the clock is set back", () => {
  const { repo, agent } = work({ test: QUICK_CHECK });
  const hooks = hooksOf(repo, agent, withClockBack(repo));
  hooks.shell("sed -i 's/a + b/a - b/' src/sum.mjs");
  expect(hooks.stop().reason).toContain("the sum is wrong");
  expect(repo.json("doctor").faults).toMatchObject([{ message: expect.stringContaining("set back by 60 min") }]);
});

test("nothing is reused across a clock set back, even once it has made up the difference", () => {
  const repo = repository({ "a.ts": lines(200) });
  const agent = simulatedAgent(repo);
  const other = simulatedAgent(repo);
  for (const each of [agent, other]) each.shell("cat a.ts");
  expect(other.shell("cat a.ts").reused).toBe(true);

  // A minute passes, and the clock is set back by as much.
  const monotonic = process.hrtime.bigint;
  vi.spyOn(process.hrtime, "bigint").mockImplementation(() => monotonic() + 60_000_000_000n);
  expect(agent.shell("cat a.ts").reused).toBe(false);
});

test("a probe is read again, a bare fact is unknown, and a later validation outranks an earlier one", () => {
  const repo = project({}, { probes: { live: { run: 'cat "$HOME/live"', ttl: "1h" } } });
  repo.sh('echo 1 > "$HOME/live"');
  repo.json("fact", "add", "live", "It is 1", "--evidence", "probe:live");
  repo.json("fact", "add", "hunch", "It is slow");
  const { id } = repo.json("fact", "add", "sum", "It adds", "--evidence", "src/sum.mjs:1");
  repo.json("fact", "validate", id);
  repo.sh('echo 2 > "$HOME/live"');

  const holdstrue = withClockBack(repo);
  holdstrue(["fact", "validate", id, "--confidence", "0.1"]);
  expect(json(holdstrue, "fact", "get", "live").stale).toHaveLength(1);
  const states = json(holdstrue, "fact", "list").facts.map(({ subject, state }) => [subject, state]);
  expect(Object.fromEntries(states)).toMatchObject({ hunch: "unknown", sum: "current" });
});

test("a task does not wait out the clock's error on top of an outage", async () => {
  const repo = taskProject(
    { implement: [raise("environment", "the registry is down"), FIX] },
    { tasks: { backoff: "5m" } },
  );
  const { id } = repo.task("Mend the sum");
  const first = repo.start(["run", id]);
  first.child.stderr.on("data", (chunk) => chunk.includes("registry is down") && first.child.kill("SIGKILL"));
  await first.closed;

  expect(withClockBack(repo)(["run", id], { timeout: 30_000 }).status).toBe(0);
});

test("a plan that was proposed while the clock was ahead can be approved once it has been rejected", () => {
  const repo = taskProject({ implement: FIX });
  repo.write("forest.yaml", "goal: Refunds\ntasks:\n  form: { title: Add the form }\n");
  const { id } = repo.json("plan", "forest.yaml");

  const holdstrue = withClockBack(repo);
  expect(holdstrue(["gate", "approve", id]).stderr).toContain("reject the gate");
  holdstrue(["gate", "reject", id, "--reason", "The clock was ahead"]);
  expect(holdstrue(["gate", "approve", id]).status).toBe(0);
});

test("the file written last is the one that is found and kept, whatever times the others have", () => {
  const repo = repository();
  const evidenceStore = new EvidenceStore(findWorktree(repo.root));
  const [store, inbox] = evidenceStore.folders;
  repo.write(`${inbox}/a/record`, "old");
  repo.write(`${store}/b/old`, "");
  repo.sh(`touch -d @${Math.round((Date.now() + HOUR) / 1000)} ${inbox}/a/record ${store}/b/old`);

  evidenceStore.write("a/record", "new");
  evidenceStore.write("b/new", "");
  expect([evidenceStore.read("a/record").toString(), evidenceStore.latest("b")]).toEqual(["new", ["b/new", "b/old"]]);
});
