// The process behind shared-process.ts. It ends when the test's process does.
import { once } from "node:events";
import { openSync, readFileSync } from "node:fs";
import { createRequire } from "node:module";
import { fileURLToPath } from "node:url";
import { runInThisContext } from "node:vm";
import { runInProcess } from "./in-process.mjs";
import { receive, send } from "./messages.mjs";

const requests = openSync(process.argv[2], "r");
const answers = openSync(process.argv[3], "w");

const DIST = fileURLToPath(new URL("../../dist", import.meta.url));
const require = createRequire(`${DIST}/holdstrue.cjs`);
const compiled = new Map();

/** A bundle is compiled once and evaluated for each command, so that no command sees what another kept in memory. */
function load(name) {
  const filename = `${DIST}/${name}.cjs`;
  if (!compiled.has(name)) compiled.set(name, runInThisContext(readFileSync(filename, "utf8"), { filename }));
  return compiled.get(name)(require, DIST, load);
}

for (let request = receive(requests); request; request = receive(requests)) {
  const answer = await runInProcess(load("main").main, request.args, request);
  // As with a process of its own, a command is over only when all that it started is.
  // The event comes only after a turn of the loop, hence the immediate.
  setImmediate(() => undefined);
  await once(process, "beforeExit");
  send(answers, answer);
}
