// Tries one edit on the peers and on holdstrue. Each side starts from the same state, so none gains from another's run.
import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { peerCallsFor } from "./peers.mjs";
import { clearProcesses, timed } from "./processes.mjs";
import { startSession } from "./session.mjs";

const DOES_NOT_COMPILE =
  /\[(build|setup) failed\]|\berror:? TS\d+|\bTS\d+: |^error: could not compile|\bTransform failed\b|^E +(Syntax|Indentation)Error/m;
const POLL_MS = 250;
/** Asking for the status takes time from the background run, so most polls only look for its process. */
const POLLS_A_STATUS = 12;

/** Runs checks in turn, without holdstrue, until one does not pass. */
export async function runChecks({ root, env }, checks, options = {}) {
  const total = { outcome: "passed", milliseconds: 0, output: "" };
  for (const { run, cwd } of checks) {
    const each = await timed(["bash", "-eo", "pipefail", "-c", run], { cwd: join(root, cwd), env, ...options });
    Object.assign(total, each, {
      milliseconds: total.milliseconds + each.milliseconds,
      output: total.output + each.output,
    });
    if (total.outcome !== "passed") break;
  }
  return total;
}

async function withEdit({ project, restore }, { path, after }, run) {
  writeFileSync(join(project.root, path), after);
  const result = await run();
  await clearProcesses(project);
  restore();
  return result;
}

const statusOf = ({ holdstrue }) => holdstrue("check", "--status").checks;
const failedAmong = (checks) => checks.filter(({ status }) => status === "failed").map(({ name }) => name);
const hasFailed = (project) => failedAmong(statusOf(project)).length > 0;

/** Resolves to the time that it took, if the background run finds a failure and the agent hears of it at the next prompt. */
async function awaitBackground({ project, limit }, session) {
  const start = performance.now();
  // It runs at low priority, and other checks may come before the tests.
  for (let poll = 1; session.isBusy() && performance.now() - start < 3 * limit; poll++) {
    await sleep(POLL_MS);
    if (poll % POLLS_A_STATUS === 0 && hasFailed(project)) break;
  }

  const milliseconds = performance.now() - start;
  const isTold = hasFailed(project) && /fail/i.test(await session.prompt("Go on."));
  return isTold ? milliseconds : undefined;
}

/** A turn that adds an empty line to a file, which is then taken out. Resolves to the time of its background run. */
export async function playEarlierTurn(project, { path, source }) {
  const session = await startSession(project);
  await session.prompt("Make the change.");
  await session.edit({ path, before: source, after: `\n${source}` });
  const stop = await session.stop();
  if (stop.isSentBack) throw new Error(`An empty line sent the agent back:\n${stop.text}`);

  const start = performance.now();
  while (session.isBusy()) await sleep(POLL_MS);
  const milliseconds = performance.now() - start;
  if (hasFailed(project)) throw new Error("A check fails in the background with no fault seeded.");

  await session.kill();
  writeFileSync(join(project.root, path), source);
  return milliseconds;
}

/** The same turn with no receipt, timing or trace from before, if that is asked for. */
function playFirstTurn(bench, edit) {
  if (!bench.firstStop) return undefined;

  rmSync(join(bench.project.root, ".git/holdstrue/evidence"), { recursive: true });
  return playTurn(bench, edit);
}

/** One turn that makes the edit and stops, in a session of its own. */
async function playTurn(bench, edit, { awaitsBackground = false } = {}) {
  const session = await startSession(bench.project);
  await session.prompt("Make the change.");
  await session.edit(edit);

  const stop = await session.stop();
  const stoppedAt = Date.now();
  const checks = statusOf(bench.project);
  const failed = stop.isSentBack ? failedAmong(checks) : [];
  const hasRunCheck = checks.some(({ receipt }) => {
    const endedAt = receipt ? receipt.startedAt + receipt.duration : 0;
    return endedAt > stoppedAt - stop.milliseconds && endedAt <= stoppedAt;
  });

  const background = awaitsBackground && !stop.isSentBack ? await awaitBackground(bench, session) : undefined;
  const left = await session.kill();
  bench.restore();
  return { ...stop, failed, hasRunCheck, background, left };
}

/** What the project's own tests make of a fault: `caught`, `hangs`, `survives` or `does not compile`. */
async function judgeFault(bench, fault) {
  const { project, suite, peerArgs, limit, noisy } = bench;
  const runs = [];
  for (const { name, argv, cwd, failure, isWhole } of peerCallsFor(project.root, [fault.path], peerArgs)) {
    const options = { cwd, env: project.env, limit, failure: noisy.has(name) ? undefined : failure };
    runs.push({ name, isWhole, ...(await withEdit(bench, fault, () => timed(argv, options))) });
  }

  const peers = [...runs];
  if (runs.every(({ outcome, isWhole }) => outcome === "passed" && !isWhole))
    runs.push(await withEdit(bench, fault, () => runChecks(project, suite, { limit })));

  const failures = runs.filter(({ outcome }) => outcome === "failed");
  if (failures.some(({ output }) => DOES_NOT_COMPILE.test(output))) return { verdict: "does not compile", peers };
  if (failures.length > 0) return { verdict: "caught", peers };
  return { verdict: runs.some(({ outcome }) => outcome === "hung") ? "hangs" : "survives", peers };
}

export async function tryFault(bench, fault) {
  const { verdict, peers } = await judgeFault(bench, fault);
  if (verdict !== "caught" && verdict !== "hangs") return { verdict, peers };

  const turn = await playTurn(bench, fault, { awaitsBackground: verdict === "caught" });
  // Some runners do not look at types, and a send-back for those would show nothing of how tests are chosen.
  if (turn.isSentBack && DOES_NOT_COMPILE.test(turn.text)) return { verdict: "does not compile", peers };
  return { verdict, peers, turn, first: await playFirstTurn(bench, fault) };
}

/** An edit that sends the agent back is `unsound` if the checks fail on it without holdstrue too. */
export async function trySoundEdit(bench, edit) {
  const { project, suite, others, limit } = bench;
  const turn = await playTurn(bench, edit);
  if (!turn.isSentBack) return { verdict: "sound", turn, first: await playFirstTurn(bench, edit) };

  const { outcome } = await withEdit(bench, edit, () =>
    runChecks(project, [...others, ...suite], { limit: 3 * limit }),
  );
  return { verdict: outcome === "passed" ? "sound" : "unsound", turn };
}

export const tryProse = async (bench, edit) => ({ verdict: "prose", turn: await playTurn(bench, edit) });
