// Runs a forest of 200 tasks to its end, and times a forest of agents that only sleep with one job and with eight.
import { mkdirSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { fileURLToPath } from "node:url";
import { base, dist, root, row, run, sourceOf } from "./repository.mjs";
import { holdstrue } from "./tasks.mjs";

const [FILES, LARGE, SLEEPERS, SLEEP_SECONDS] = [200, 200, 16, 20];

/** `needsOf` gives the numbers of the tasks that one needs. */
function runForest(name, { count, jobs, seconds = 0, needsOf = () => [] }) {
  const folder = join(base, name);
  const tasks = Array.from({ length: count }, (_, index) => [
    `task${index}`,
    { title: `Task ${index}`, needs: needsOf(index).map((need) => `task${need}`) },
  ]);
  const agent = `sleep ${seconds}; echo done > "$HOLDSTRUE_USE_CASE.txt"`;
  mkdirSync(join(folder, ".holdstrue"), { recursive: true });
  for (let index = 0; index < FILES; index++) writeFileSync(join(folder, `file${index}.ts`), sourceOf(index));
  writeFileSync(
    join(folder, ".holdstrue/config.yaml"),
    JSON.stringify({ checks: { quick: "true" }, agents: { agent } }),
  );
  writeFileSync(join(folder, "forest.yaml"), JSON.stringify({ goal: "Work", tasks: Object.fromEntries(tasks) }));
  const commit = "git -c user.name=bench -c user.email=bench@example.com commit -qm start";
  run("sh", ["-c", `cd "$0" && git init -q && git add -A && ${commit}`, folder]);
  holdstrue(folder, "trust");
  run("sh", [
    "-c",
    'cd "$0" && "$@"; [ $? = 3 ]',
    folder,
    process.execPath,
    join(dist, "holdstrue.cjs"),
    "plan",
    "forest.yaml",
  ]);
  holdstrue(folder, "gate", "approve", "forest.yaml");

  const { branch, milliseconds } = holdstrue(folder, "run", "forest.yaml", "--jobs", String(jobs));
  const delivered = run("git", ["-C", folder, "ls-tree", "--name-only", branch]).stdout.match(/^task\d+\.txt$/gm);
  if (delivered.length !== count) throw new Error(`${delivered.length} of ${count} tasks are on ${branch}`);
  return milliseconds / 1000;
}

export function benchForests() {
  const needsOf = (index) => (index < 20 ? [] : [index - 20, (index * 7) % (index - 10)]);
  const large = runForest("forest", { count: LARGE, jobs: 8, needsOf });
  console.log(`\nA forest of ${LARGE} tasks, 8 jobs: all joined in ${large.toFixed(0)} s.\n`);

  const [one, eight] = [1, 8].map((jobs) =>
    runForest(`jobs${jobs}`, { count: SLEEPERS, jobs, seconds: SLEEP_SECONDS }),
  );
  const times = `${eight.toFixed(0)} s and ${one.toFixed(0)} s, so ${(one / eight).toFixed(1)} times as fast`;
  row(`${SLEEPERS} agents that sleep ${SLEEP_SECONDS} s, 8 jobs`, eight / one, `1 job; ${times}`, 0.166);
}

if (process.argv[1] === fileURLToPath(import.meta.url))
  try {
    mkdirSync(root);
    benchForests();
  } finally {
    rmSync(base, { recursive: true, force: true });
  }
