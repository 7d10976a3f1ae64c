// What a lap costs a worker, beside its agent and checks: `node bench/cluster.mjs [TASKS]`, after `npm run compile`.
// It drives one of a worker's job processes directly, so it needs neither Temporal's SDK nor a server.
import { execFileSync, fork } from "node:child_process";
import { once } from "node:events";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

const HOLDSTRUE = fileURLToPath(new URL("../dist/holdstrue.cjs", import.meta.url));
const TASKS = Number(process.argv[2] ?? 7);
const OTHER_REFS = 10_000;
const CONFIG = `checks: { test: { run: "true" } }
agents: { scripted: { command: 'echo done > "$HOLDSTRUE_USE_CASE.txt"' } }
`;

const base = mkdtempSync(join(tmpdir(), "holdstrue-bench-"));
const [root, remote] = [join(base, "repo"), join(base, "remote.git")];
const env = { PATH: `${dirname(process.execPath)}:/usr/bin:/bin`, HOME: base, GIT_CONFIG_NOSYSTEM: "1" };
const sh = (script, input) => execFileSync("sh", ["-c", script], { cwd: root, env, input, encoding: "utf8" }).trim();
const holdstrue = (words) => sh(`node "${HOLDSTRUE}" ${words}`);

/** A forest that has started, by one task that the embedded runner has joined, and has the rest still to begin. */
function plant() {
  mkdirSync(join(root, ".holdstrue"), { recursive: true });
  writeFileSync(join(base, ".gitconfig"), "[user]\nname = bench\nemail = bench@example.com\n");
  writeFileSync(join(root, ".holdstrue", "config.yaml"), CONFIG);
  const tasks = Array.from({ length: 2 * TASKS }, (_, index) => `  part${index}: { title: Part ${index} }\n`);
  const plan = (entries) => writeFileSync(join(root, "forest.yaml"), `goal: Parts\ntasks:\n${entries.join("")}`);
  const first = "  first: { title: First }\n";
  plan([first]);
  sh(`git init -qb main && git add -A && git commit -qm start && git clone -q --bare . ${remote}`);
  sh(`git remote add origin ${remote}`);
  holdstrue("trust");
  const { id } = JSON.parse(holdstrue("plan forest.yaml --json || true"));
  holdstrue(`gate approve ${id}`);
  holdstrue(`run ${id} 2>&1`);
  plan([first, ...tasks]);
  holdstrue(`run ${id} 2>&1 || true`);
  holdstrue(`gate approve ${id}`);
  holdstrue("sync");
  return id;
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];
const times = new Map();
let job;

async function timed(name, kind, order, expected) {
  const startedAt = performance.now();
  job.send({ kind, order });
  const [{ result }] = await once(job, "message");
  if (!result || result.kind !== expected) throw new Error(`${name} ended with ${JSON.stringify(result)}`);
  times.set(name, [...(times.get(name) ?? []), performance.now() - startedAt]);
  return result;
}

const steps = (name, task, hasTurn, expected) =>
  timed(name, "runSteps", { task, hasTurn, claimant: { worker: "bench", at: Date.now() } }, expected);

try {
  const forest = plant();
  const args = ["worker", "--temporal", "unused", "--job"];
  job = fork(HOLDSTRUE, args, { cwd: root, env, stdio: ["ignore", "ignore", "ignore", "ipc"] });
  await timed("Start a job's process, and fetch", "listRemoteLogs", {});

  const tasks = [];
  for (let count = 0; count < TASKS; count++)
    tasks.push(...(await timed("Begin a task", "findDueTasks", { forest, taken: tasks, free: 1 }, "due")).tasks);
  for (const task of tasks) await steps("An activity with an attempt", task, false, "join");
  for (const task of tasks) await steps("A join", task, true, "over");
  for (const task of tasks) await steps("An activity that finds nothing to do", task, false, "over");

  const commit = sh("git rev-parse HEAD");
  const refs = Array.from({ length: OTHER_REFS }, (_, index) => `create refs/holdstrue/tasks/x${index} ${commit}\n`);
  sh(`git -C ${remote} update-ref --stdin && git -C ${remote} pack-refs --all`, refs.join(""));
  const later = await timed("Begin the rest at once", "findDueTasks", { forest, taken: [], free: TASKS }, "due");
  for (const task of later.tasks)
    await steps(`An activity with an attempt, among ${OTHER_REFS} logs`, task, false, "join");

  for (const [name, values] of times) console.log(`${name}: ${Math.round(median(values))} ms`);
} finally {
  job?.disconnect();
  rmSync(base, { recursive: true, force: true });
}
