// Times the hooks that look at every file against `git status`, in a repository of 100,000 files.
import { appendFileSync, mkdirSync, readFileSync, renameSync, rmSync, truncateSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { base, dist, gitStatus, median, peakMemory, ROUNDS, row, run, toolCall } from "./repository.mjs";

const FILES = 100_000;
const MAX_MEGABYTES = 200;
const HUGE_BYTES = 40 * 2 ** 30;

const root = join(base, "large");
const launcher = join(dist, "holdstrue.cjs");
const pathOf = (index) => join(root, `src/part${index % 50}/unit${index % 5000}/file${index}.ts`);
const sh = (script) => run("sh", ["-c", script], "", "pipe", root);
const COMMIT = "git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm work";

function makeRepository() {
  for (let index = 0; index < FILES; index++) {
    mkdirSync(dirname(pathOf(index)), { recursive: true });
    writeFileSync(pathOf(index), `export const file = ${index};\n`);
  }
  writeFileSync(join(root, ".gitignore"), "node_modules/\ndist/\n*.log\n");
  mkdirSync(join(root, ".holdstrue"));
  // The checks take no time, so that a figure is holdstrue's own.
  writeFileSync(join(root, ".holdstrue/config.yaml"), "checks:\n  lint: exit 0\n  test: exit 0\n");
  sh(`git init -q && git add -A && ${COMMIT}`);
  run(process.execPath, [launcher, "init", "--host", "claude"], "", "pipe", root);
  // Git reads again each file that is as young as its index, which would flatter every ratio.
  sh("sleep 2 && git status");
}

let session = 0;
const payload = (hook_event_name, fields) =>
  JSON.stringify({ session_id: `session-${session}`, cwd: root, hook_event_name, ...fields });
const timed = (input) => run(process.execPath, [launcher, "hook", "claude"], input, "pipe", root);
const weighed = (input) => peakMemory([launcher, "hook", "claude"], input, "pipe", root);

/** As an editor does, by a new file that takes the place of the old. */
function write(file_path, content) {
  const call = toolCall("Write", { file_path, content });
  timed(payload("PreToolUse", call));
  writeFileSync(`${file_path}.tmp`, content);
  renameSync(`${file_path}.tmp`, file_path);
  timed(payload("PostToolBatch", { tool_calls: [{ ...call, tool_response: "Done." }] }));
}

function start(hook) {
  session++;
  return hook(payload("SessionStart", { source: "startup" }));
}

const prompt = (hook) => hook(payload("UserPromptSubmit", { prompt: "Go on" }));

function stop(hook) {
  const result = hook(payload("Stop", { last_assistant_message: "Done." }));
  if (!result.stdout.includes("Verified")) throw new Error(`The stop said ${result.stdout || "nothing"}.`);
  return result;
}

/** In this order they make one session. The stops run both checks. */
const CASES = [
  { name: "a session's start", target: 3.5, play: start },
  { name: "a prompt", target: 3.5, play: prompt },
  {
    name: "a stop after an edit",
    target: 7,
    play(hook) {
      write(pathOf(session), `${readFileSync(pathOf(session))}// edited\n`);
      return stop(hook);
    },
  },
  {
    name: "a prompt after a person's commit",
    play(hook) {
      appendFileSync(pathOf(FILES - session), "// edited\n");
      sh(`git add -u && ${COMMIT}`);
      return prompt(hook);
    },
  },
  {
    name: "a stop after a new file",
    play(hook) {
      write(join(root, `src/new${session}.ts`), "export {};\n");
      return stop(hook);
    },
  },
  {
    name: "a prompt after a new file of 40 GB",
    play(hook) {
      writeFileSync(join(root, "data.csv"), "");
      truncateSync(join(root, "data.csv"), HUGE_BYTES);
      const result = prompt(hook);
      rmSync(join(root, "data.csv"));
      // The next session finds the files as this one left them.
      sh("sleep 1 && git status");
      prompt(timed);
      return result;
    },
  },
];

export function benchTree() {
  makeRepository();
  const first = start(timed).milliseconds;
  const megabytes = CASES.map(({ play }) => play(weighed).megabytes);

  const statuses = [];
  const times = CASES.map(() => []);
  for (let round = 0; round < ROUNDS; round++) {
    statuses.push(gitStatus(root));
    for (const [index, { play }] of CASES.entries()) times[index].push(play(timed).milliseconds / statuses[round]);
  }

  console.log(`\n${FILES} files. git status: ${median(statuses).toFixed(0)} ms.\n`);
  row("the very first start, which reads all", first / median(statuses), "git status");
  for (const [index, { name, target }] of CASES.entries()) row(name, median(times[index]), "git status", target);
  for (const [index, { name, target }] of CASES.entries()) row(name, megabytes[index], "MB", target && MAX_MEGABYTES);
  rmSync(root, { recursive: true });
}
