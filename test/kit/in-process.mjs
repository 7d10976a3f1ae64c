import { Writable } from "node:stream";

/** Runs a command without starting a process. `env` is the whole environment. Calls must not overlap. */
export async function runInProcess(main, args, { cwd, env, input = "" }) {
  const outer = { cwd: process.cwd(), env: { ...process.env } };
  const stdout = collector();
  const stderr = collector();

  try {
    enter({ cwd, env });
    const status = await main({ args, stdin: Buffer.from(input), stdout: stdout.stream, stderr: stderr.stream });
    return { status, stdout: stdout.text(), stderr: stderr.text() };
  } finally {
    enter(outer);
  }
}

/** The variables are set one by one, since `os.homedir()` and `os.tmpdir()` would not see a new object. */
function enter({ cwd, env }) {
  process.chdir(cwd);
  for (const name of Object.keys(process.env)) delete process.env[name];
  for (const [name, value] of Object.entries(env)) if (value !== undefined) process.env[name] = value;
}

function collector() {
  const chunks = [];
  const stream = new Writable({
    write(chunk, _encoding, done) {
      chunks.push(chunk);
      done();
    },
  });
  return { stream, text: () => Buffer.concat(chunks).toString() };
}
