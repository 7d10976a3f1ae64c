/**
 * Runs commands in one process that stays, since starting Node and compiling the program take most of a short command's
 * time. That process is not the test's own, so that a test can wait for an answer without `await`.
 */
import { execFileSync, spawn } from "node:child_process";
import { mkdtempSync, openSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { receive, send } from "./messages.mjs";

/** `run` is not among them: it mostly waits for git and the agent, and so each route is also played by a real process. */
const COMMANDS = ["check", "fact", "gate", "init", "keys", "log", "status", "sync", "task", "trust", "uninstall"];
const OPTIONS = ["cwd", "env", "input"];

/** Node reads these variables only as it starts. */
const READ_AT_START = /^(NODE_|TZ$)/;

let pipes: { requests: number; answers: number } | undefined;

export function canShareProcess([command], options) {
  return (
    COMMANDS.includes(command) &&
    Object.keys(options).every((name) => OPTIONS.includes(name)) &&
    !Object.keys(options.env).some((name) => READ_AT_START.test(name))
  );
}

export function runInSharedProcess(args, { cwd, env, input = "" }) {
  pipes ??= start();
  send(pipes.requests, { args, cwd, env, input });

  const answer = receive(pipes.answers);
  if (answer) return answer;

  pipes = undefined;
  throw new Error(`The shared process ended during \`holdstrue ${args.join(" ")}\`. If it should, use repo.spawn.`);
}

/** The pipes are named ones, since those that Node makes cannot be read synchronously. */
function start() {
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-pipes-"));
  const requests = join(folder, "requests");
  const answers = join(folder, "answers");
  execFileSync("mkfifo", [requests, answers]);

  const args = [join(import.meta.dirname, "shared-process-main.mjs"), requests, answers];
  spawn(process.execPath, args, { env: { LANG: "C.UTF-8" }, stdio: ["ignore", "inherit", "inherit"] }).unref();

  const opened = { requests: openSync(requests, "w"), answers: openSync(answers, "r") };
  rmSync(folder, { recursive: true });
  return opened;
}
