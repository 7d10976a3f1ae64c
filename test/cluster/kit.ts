import { type ChildProcess, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, existsSync, mkdtempSync, openSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Client, Connection } from "@temporalio/client";
import { onTestFinished } from "vitest";
import { HOLDSTRUE } from "../kit/repository.ts";

const MODULES = join(import.meta.dirname, "node_modules");
const INSTALLED = join(MODULES, ".server", "bin", "temporal");
const TEMPORAL = existsSync(INSTALLED) ? INSTALLED : "temporal";

export async function until(condition) {
  for (;;) {
    const value = await condition();
    if (value) return value;
    await sleep(50);
  }
}

export async function freePort() {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address();
  await new Promise((resolve) => server.close(resolve));
  return port;
}

/** A real server on loopback, whose state outlives a restart. It asks for a new run after `history` events. */
export function temporalServer(history) {
  return withRetries(() => startServer(history));
}

/** A port that was free when we or the server chose it can be taken before the server listens on it. */
function withRetries(start) {
  return start().catch(start).catch(start);
}

async function startServer(history) {
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-temporal-"));
  const port = await freePort();
  const address = `127.0.0.1:${port}`;
  const args = ["server", "start-dev", "--headless", "--ip", "127.0.0.1", "--port", `${port}`];
  args.push("--db-filename", join(folder, "state.db"), "--sqlite-pragma", "synchronous=off");
  args.push("--dynamic-config-value", `limit.historyCount.suggestContinueAsNew=${history}`);
  const env = { PATH: process.env.PATH, HOME: folder };
  const connection = Connection.lazy({ address });
  const client = new Client({ connection });
  let child: ChildProcess;

  async function start() {
    const log = join(folder, "log");
    const errors = openSync(log, "w");
    child = spawn(TEMPORAL, args, { env, stdio: ["ignore", "ignore", errors] });
    closeSync(errors);
    await until(() => {
      if (child.exitCode !== null)
        throw new Error(`The Temporal server exited with ${child.exitCode}: ${readFileSync(log, "utf8").slice(-1000)}`);
      const asked = ["operator", "namespace", "describe", "-n", "default", "--address", address];
      return spawnSync(TEMPORAL, asked, { env }).status === 0;
    });
  }
  async function kill() {
    child.kill("SIGKILL");
    await once(child, "exit");
  }

  await start();
  return {
    address,
    client,
    restart: () => kill().then(() => withRetries(start)),
    async stop() {
      await connection.close();
      await kill();
      rmSync(folder, { recursive: true, force: true });
    },
    /** The events of each run of a task's or a forest's workflow, the first run first. */
    async runsOf(id) {
      const runs = [];
      let runId: string | undefined;
      do {
        const { events } = await client.workflow.getHandle(`holdstrue/${id}`, runId).fetchHistory();
        runs.unshift(events);
        runId = events[0].workflowExecutionStartedEventAttributes.continuedExecutionRunId;
      } while (runId);
      return runs;
    },
  };
}

/** All the text in some events, with their payloads decoded. */
export function textIn(value) {
  if (value instanceof Uint8Array) return Buffer.from(value).toString();
  return typeof value === "object" && value !== null ? Object.values(value).map(textIn).join(" ") : String(value);
}

/** Starts a command in a clone that has the SDK. It is killed when the test ends. */
export function launch(repo, args, env = {}) {
  if (!existsSync(join(repo.base, "node_modules"))) symlinkSync(MODULES, join(repo.base, "node_modules"));

  const child = spawn(process.execPath, [HOLDSTRUE, ...args], { cwd: repo.root, env: { ...repo.env, ...env } });
  const output = { stdout: "", stderr: "" };
  for (const name of ["stdout", "stderr"]) child[name].on("data", (chunk) => (output[name] += chunk));
  const ended = once(child, "close").then(([code]) => ({
    code,
    stderr: output.stderr,
    ...(output.stdout && JSON.parse(output.stdout)),
  }));

  const paused = [];
  const resume = () => paused.splice(0).map((pid) => process.kill(pid, "SIGCONT"));
  onTestFinished(async ({ task }) => {
    resume();
    child.kill("SIGKILL");
    await ended;
    if (task.result?.state === "fail") console.error(`${args.join(" ")}\n${output.stderr}`);
  });
  return {
    pid: child.pid,
    output,
    ended,
    kill: (signal) => child.kill(signal),
    resume,
    /** With the processes that do its jobs, as when a machine sleeps. */
    pause() {
      child.kill("SIGSTOP");
      const hands = readFileSync(`/proc/${child.pid}/task/${child.pid}/children`, "utf8").split(" ").filter(Boolean);
      paused.push(child.pid, ...hands.map(Number));
      for (const pid of paused) process.kill(pid, "SIGSTOP");
    },
  };
}
