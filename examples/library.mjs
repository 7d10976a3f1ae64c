// An agent's loop on the core library, with a script in the place of a model: node examples/library.mjs
import { spawnSync } from "node:child_process";
import { openSession } from "holdstrue";
import { personEdits, scratchRepository } from "./scratch.mjs";

const cwd = scratchRepository();
const session = await openSession({ cwd, host: "example" });
const history = [{ step: 0, text: await session.prompt("Raise the timeout") }];

/** Yours would send `messages` to a model. This one writes back its old copy of a file that a person has changed. */
function askModel(_messages, step) {
  if (step === 2) personEdits(cwd);
  return [
    { command: "cat config.js" },
    { command: "printf 'export const MAX_RETRY = 3;\\nexport const TIMEOUT = 2000;\\n' > config.js" },
    { command: "sed -i.old s/1000/2000/ config.js && rm config.js.old" },
    { text: "Done." },
  ][Math.min(step, 4) - 1];
}

async function runShell(call) {
  const verdict = await session.before(call);
  if (verdict.kind !== "allow") return verdict.text;

  const env = { ...process.env, ...session.env };
  const { stdout, stderr, status } = spawnSync("bash", ["-c", call.command], { cwd, env, encoding: "utf8" });
  return session.after(call, { output: stdout + stderr, exitCode: status ?? undefined });
}

for (let step = 1; ; step++) {
  // Stubs and the view go into the request, and never into the history.
  const stubs = await session.collect(history);
  const view = await session.view();
  const messages = [...history.map(({ call, text }) => stubs[call] ?? text), ...(view ? [view] : [])];

  const { command, text = command } = askModel(messages, step);
  history.push({ step, text });
  if (command) {
    const call = { kind: "shell", id: `call-${step}`, command };
    const result = await runShell(call);
    history.push({ step, call: call.id, text: result });
    console.log(`$ ${command}\n${result}\n`);
    continue;
  }

  const { sendBack, tell } = await session.stop(text);
  if (tell) console.log(tell);
  if (!sendBack) break;
  history.push({ step, text: sendBack });
}

// After you have summarised the history, this says what still holds.
console.log(await session.compacted());
await session.close();
