// Seeds faults in real projects, and measures how soon a stop finds them.
import { existsSync, mkdtempSync, readdirSync, readFileSync, realpathSync, rmSync, statSync } from "node:fs";
import { cpus, loadavg, tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { Command, InvalidArgumentError } from "commander";
import { faultsOf, soundEditsOf } from "./edits.mjs";
import { functionsOf } from "./functions.mjs";
import { peerCallsFor } from "./peers.mjs";
import { clearProcesses, killProcesses, timed } from "./processes.mjs";
import { openProject } from "./project.mjs";
import { printReport, printRow, seconds } from "./report.mjs";
import { drawEdits } from "./seeder.mjs";
import { keepState } from "./state.mjs";
import { playEarlierTurn, runChecks, tryFault, tryProse, trySoundEdit } from "./trials.mjs";

const PROSE_ROUNDS = 3;
/** If no fault of this many is caught, the tests do not run the copy's code. */
const MAX_FRUITLESS = 25;

function requirePass(name, { outcome, output }) {
  if (outcome !== "passed") throw new Error(`${name} fails with no fault seeded:\n${output.slice(-3000)}`);
}

/** A check that fails already would send the agent back after any edit. One whose tool is missing would not. */
async function usableAmong(project, checks) {
  const usable = [];
  for (const check of checks) {
    const run = await runChecks(project, [check]);
    if (run.outcome === "not found") continue;

    requirePass(`The check ${check.name}`, run);
    usable.push(check);
  }
  return usable;
}

/** Warms every cache on the sound code, proves that it passes, and times the suite. */
async function prepare(project, functions, { peerArgs, firstStop }) {
  const { root, env, checks } = project;
  const suite = checks.filter(({ name }) => /test/.test(name));
  if (suite.length === 0)
    throw new Error('No check for the stop has "test" in its name. Add one to .holdstrue/config.yaml.');

  const calls = peerCallsFor(root, [...new Set(functions.map(({ path }) => path))], peerArgs);
  // The peers whose passing tests print what looks like a failure. Those are timed until they exit.
  const noisy = new Set();
  for (const { name, argv, cwd, failure } of calls) {
    const run = await timed(argv, { cwd, env });
    requirePass(name, run);
    if (failure.test(run.output)) noisy.add(name);
  }

  const others = await usableAmong(
    project,
    checks.filter((check) => !suite.includes(check)),
  );

  // The suite may compile with other flags than a peer, as for coverage or `-race`. That must not count as its time.
  requirePass("The suite", await runChecks(project, suite));
  const run = await runChecks(project, suite, { env: { ...env, GOFLAGS: `${env.GOFLAGS ?? ""} -count=1` } });
  requirePass("The suite", run);

  await clearProcesses(project);
  const earlier = await playEarlierTurn(project, functions[0]);
  console.log(`After an earlier turn the background run took ${seconds(earlier)}, with its tracing.`);

  const suiteTime = run.milliseconds;
  return {
    project,
    suite,
    others,
    suiteTime,
    limit: 2 * suiteTime + 15_000,
    noisy,
    peerArgs,
    firstStop,
    restore: keepState(project),
  };
}

/** In a project of several languages, only those that a peer can test get faults. */
async function subjectsIn(root) {
  const all = await functionsOf(root);
  const languages = peerCallsFor(root, [...new Set(all.map(({ path }) => path))], []).map(({ language }) => language);
  if (all.length === 0) throw new Error("It has no function in TypeScript, JavaScript, Python, Go or Rust.");
  return languages.length > 0 ? all.filter(({ language }) => languages.includes(language)) : all;
}

function proseEdits(root) {
  const path = readdirSync(root).find((name) => /^readme(\.(md|rst|txt))?$/i.test(name));
  if (!path) return [];

  // A link is edited where it leads, unless that is outside the copy.
  const target = realpathSync(join(root, path));
  if (!target.startsWith(`${root}/`)) return [];

  const before = readFileSync(target, "utf8");
  const edit = { path: target.slice(root.length + 1), before, after: `${before}\nOne more sentence.\n` };
  return Array(PROSE_ROUNDS).fill(edit);
}

async function measure(project, options) {
  const functions = await subjectsIn(project.root);
  for (const { name, run } of project.checks) console.log(`${name}: ${run}`);

  const bench = await prepare(project, functions, options);
  console.log(`The suite takes ${seconds(bench.suiteTime)}. There are ${functions.length} functions.\n`);

  const results = [];
  async function collect(edits, trial, verdict, wanted, deadline = Infinity) {
    let [found, tried] = [0, 0];
    for (const edit of edits) {
      if (found >= wanted || (found === 0 && tried++ >= MAX_FRUITLESS) || Date.now() > deadline) return;

      const result = await trial(bench, edit);
      printRow(edit, result, options.verbose);
      results.push(result);
      if (result.verdict === verdict) found++;
    }
  }

  const { seed, sound, faults, minutes = Infinity } = options;
  await collect(proseEdits(project.root), tryProse, "prose", PROSE_ROUNDS);
  await collect(drawEdits(functions, soundEditsOf, `sound ${seed}`), trySoundEdit, "sound", sound);
  await collect(drawEdits(functions, faultsOf, seed), tryFault, "caught", faults, Date.now() + minutes * 60_000);
  printReport(results, bench.suiteTime, faults);
}

async function benchProject(folder, options) {
  console.log(`\n${folder}, seed ${options.seed}, at a load of ${loadavg()[0].toFixed(1)}`);
  const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-bench-")));
  const cleanUp = () => {
    killProcesses({ env: { HOME: join(base, "home") } });
    rmSync(base, { recursive: true, force: true, maxRetries: 5 });
  };

  process.on("exit", cleanUp);
  try {
    await measure(openProject(folder, base), options);
  } catch (error) {
    console.error(`${folder}: ${error.message}`);
    process.exitCode = 1;
  }
  process.off("exit", cleanUp);
  cleanUp();
}

function count(text) {
  if (!/^\d+$/.test(text)) throw new InvalidArgumentError("Give a whole number.");
  return Number(text);
}

const command = new Command("npm run bench --")
  .argument("<folder...>", "projects with their dependencies installed, whose tests pass")
  .option("--faults <number>", "how many faults that the suite catches", count, 25)
  .option("--sound <number>", "how many sound edits", count, 9)
  .option("--seed <text>", "chooses the edits", "1")
  .option("--minutes <number>", "seed no more faults in a project after this long", count)
  .option("--peer-args <words>", "more arguments for the peers, to match the suite's", (text) => text.split(" "), [])
  .option("--first-stop", "also try each edit at a repository's first stop")
  .option("--verbose", "print what each stop says")
  .parse();

// `npm run` starts in our own folder, and keeps the caller's in INIT_CWD.
const folders = command.args.map((folder) => resolve(process.env.INIT_CWD ?? ".", folder));
const missing = folders.find((folder) => !existsSync(folder) || !statSync(folder).isDirectory());
if (missing) command.error(`${missing} is not a folder.`);
if (process.platform !== "linux")
  command.error("This benchmark needs Linux, where it finds the processes that are left.");

for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.on(signal, () => process.exit(1));
console.log(`Node ${process.version}, ${cpus().length} cores of ${cpus()[0].model}`);
for (const folder of folders) await benchProject(realpathSync(folder), command.opts());
