// Times `check --status` against `git status`, and a stop against a tool hook of the same session.
import { appendFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import {
  dist,
  gitStatus,
  median,
  numbered,
  pathOf,
  payload,
  peakMemory,
  ROUNDS,
  root,
  row,
  run,
  toolCall,
} from "./repository.mjs";

const launcher = join(dist, "holdstrue.cjs");
const holdstrue = (args, input) => run(process.execPath, [launcher, ...args], input);
const hook = (event, fields) => holdstrue(["hook", "claude"], JSON.stringify(payload("claude", event, fields)));

/** Plays a call, and returns the mean time of its two hooks. */
function play(tool, input, act) {
  const call = toolCall(tool, input);
  const before = hook("PreToolUse", call);
  const after = hook("PostToolBatch", { tool_calls: [{ ...call, tool_response: act() ?? "Done." }] });
  return (before.milliseconds + after.milliseconds) / 2;
}

const read = (index) => play("Read", { file_path: pathOf(index) }, () => numbered(pathOf(index)));
const write = (file_path, content) => play("Write", { file_path, content }, () => writeFileSync(file_path, content));

function stop(expected) {
  const { milliseconds, stdout } = hook("Stop", { last_assistant_message: "Done." });
  if (!expected.test(stdout)) throw new Error(`expected ${expected}, but the stop said ${stdout || "nothing"}`);
  return milliseconds;
}

/** Each case gives one ratio. `check --status` throws unless all pass, so it cannot be quick by doing nothing. */
const CASES = [
  {
    name: "check --status, warm",
    against: "git status",
    target: 5,
    ratio() {
      holdstrue(["check"]);
      return holdstrue(["check", "--status"]).milliseconds / gitStatus();
    },
  },
  {
    name: "stop, after reads",
    against: "a tool hook",
    target: 1,
    ratio(round) {
      hook("UserPromptSubmit", { prompt: "Go on" });
      const tool = read(300 + round);
      return stop(/^$/) / tool;
    },
  },
  {
    name: "stop, after a write outside inputs",
    against: "a tool hook",
    target: 1,
    ratio(round) {
      hook("UserPromptSubmit", { prompt: "Take a note" });
      const tool = write(join(root, "NOTES.md"), `Note ${round}\n`);
      return stop(/^$/) / tool;
    },
  },
  {
    name: "stop, after an opaque command",
    against: "git status",
    ratio(round) {
      hook("UserPromptSubmit", { prompt: "Try it" });
      play("Bash", { command: `./tool ${round}` }, () => "ok");
      return stop(/^$/) / gitStatus();
    },
  },
  {
    name: "stop, after an edit and passing checks",
    against: "git status",
    ratio(round) {
      hook("UserPromptSubmit", { prompt: "Change it" });
      play("Bash", { command: `./generate ${round}` }, () => appendFileSync(pathOf(9000), `// ${round}\n`));
      holdstrue(["check"]);
      return stop(/Verified/) / gitStatus();
    },
  },
];

const MAX_GROWTH = 1.25;

export function benchChecks() {
  // The turn that the other benchmark left open ends here.
  hook("Stop", { last_assistant_message: "Shall I go on?" });
  const ratios = CASES.map(() => []);
  for (let round = 0; round < ROUNDS; round++)
    for (const [index, { ratio }] of CASES.entries()) ratios[index].push(ratio(round));

  console.log(`\ngit status: ${median(Array.from({ length: 9 }, () => gitStatus())).toFixed(0)} ms.\n`);
  console.log(`${"".padEnd(40)}  ratio  target  against`);
  for (const [index, { name, against, target }] of CASES.entries()) row(name, median(ratios[index]), against, target);

  const [small, large] = ["megabyte", "gigabyte"].map(
    (name) => peakMemory([launcher, "check", name], "", "ignore").megabytes,
  );
  row(`peak memory, 1 GB of output (${large.toFixed(0)} MB)`, large / small, "1 MB of output", MAX_GROWTH);
}
