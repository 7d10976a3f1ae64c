// Runs a command with a limit, and finds the processes that are left in a copy of a project.
import { spawn } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { setTimeout as sleep } from "node:timers/promises";
import { stripVTControlCharacters } from "node:util";

const OUTCOMES = { 0: "passed", 127: "not found" };
const KEPT_OUTPUT = 1_000_000;
/** The lines that say why a test failed come just after the one that says that it did. */
const DRAIN_MS = 200;

/** A fault may allocate in a loop that never ends, so each process gets at most 8 GB. */
export const withMemoryLimit = (argv) => ["sh", "-c", 'ulimit -d 8000000 2>/dev/null; exec "$@"', "sh", ...argv];

function kill(id) {
  try {
    process.kill(id, "SIGKILL");
  } catch {
    // It has ended by itself.
  }
}

/** Resolves to `{ outcome, milliseconds, output }`. The clock stops, and the command is ended, when `failure` is printed. */
export function timed(argv, { cwd, env, limit, failure }) {
  const start = performance.now();
  const [program, ...args] = withMemoryLimit(argv);
  const child = spawn(program, args, { cwd, env, detached: true, stdio: ["ignore", "pipe", "pipe"] });
  let output = "";
  let result;

  function end(outcome, delay = 0) {
    if (result) return;
    result = { outcome, milliseconds: performance.now() - start };
    setTimeout(() => kill(-child.pid), delay);
  }

  function read(text) {
    output = (output + stripVTControlCharacters(text)).slice(-KEPT_OUTPUT);
    if (failure?.test(output.slice(-text.length - 200))) end("failed", DRAIN_MS);
  }

  const timer = limit && setTimeout(() => end("hung"), limit);
  for (const stream of [child.stdout, child.stderr]) stream.setEncoding("utf8").on("data", read);
  child.on("exit", (code) => end(OUTCOMES[code] ?? "failed"));

  return new Promise((resolve, reject) => {
    child.on("error", reject).on("close", () => {
      clearTimeout(timer);
      resolve({ ...result, output });
    });
  });
}

/** The ids of the processes that have this throw-away home, which only the benchmark gives out. */
export function processesOf({ env }) {
  const hasHome = (id) => {
    try {
      return readFileSync(`/proc/${id}/environ`, "utf8").split("\0").includes(`HOME=${env.HOME}`);
    } catch {
      return false;
    }
  };
  return readdirSync("/proc").map(Number).filter(Boolean).filter(hasHome);
}

/** Waits for them to end by themselves, and ends those that do not. Returns how many those were. */
export async function clearProcesses(project, graceMilliseconds = 0) {
  const deadline = Date.now() + graceMilliseconds;
  while (processesOf(project).length > 0 && Date.now() < deadline) await sleep(100);

  const left = processesOf(project).length;
  while (processesOf(project).length > 0) {
    processesOf(project).forEach(kill);
    await sleep(100);
  }
  return left;
}

export const killProcesses = (project) => processesOf(project).forEach(kill);
