// Times the adding and signing of one event, through the real store and its fsync. Usage: node bench/signing.mjs
import { closeSync, fsyncSync, mkdtempSync, openSync, readFileSync, rmSync, writeSync } from "node:fs";
import { createRequire } from "node:module";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { buildSync } from "esbuild";

const ROOT = resolve(import.meta.dirname, "..");
const [LENGTHS, ROUNDS, TARGET_MS] = [[10, 10_000], 200, 5];
const RUNNER = { kind: "runner" };
const MODULES = [
  "config/device",
  "store/data-database",
  "tasks/chain",
  "tasks/log",
  "tasks/signed",
  "tasks/file/read",
  "tasks/file/write",
];

/** No command adds just one event, so the store's own functions are bundled as they are for the command line. */
function loadSource() {
  const contents = MODULES.map((name) => `export * from "./src/${name}.ts";`).join("\n");
  const outfile = join(ROOT, "node_modules/.cache/bench/signing.cjs");
  buildSync({
    stdin: { contents, resolveDir: ROOT },
    outfile,
    bundle: true,
    platform: "node",
    mainFields: ["module", "main"],
    external: ["@photostructure/sqlite"],
  });
  return createRequire(import.meta.url)(outfile);
}

function timed(work) {
  const start = performance.now();
  work();
  return performance.now() - start;
}

const quantile = (times, share) => times.toSorted((a, b) => a - b)[Math.floor(times.length * share)];

/** What the disk alone takes, to read the other figures by. */
function fsyncTimes(folder) {
  const file = openSync(join(folder, "probe"), "w");
  const times = Array.from({ length: ROUNDS }, () => {
    writeSync(file, Buffer.alloc(4096));
    return timed(() => fsyncSync(file));
  });
  closeSync(file);
  return times;
}

export function benchSigning() {
  const folder = mkdtempSync(join(tmpdir(), "holdstrue-signing-"));
  const { XDG_CONFIG_HOME } = process.env;
  process.env.XDG_CONFIG_HOME = folder;
  try {
    measure(loadSource(), folder);
  } finally {
    if (XDG_CONFIG_HOME === undefined) delete process.env.XDG_CONFIG_HOME;
    else process.env.XDG_CONFIG_HOME = XDG_CONFIG_HOME;
    rmSync(folder, { recursive: true, force: true });
  }
}

function measure(source, folder) {
  const { append, createTask, newId, openDataDatabase, readTaskFile, signedLog, signerAt, signWith } = source;
  const database = openDataDatabase(join(folder, "store"), { create: true });
  signWith(database, () => signerAt(folder));

  const vector = readFileSync(join(ROOT, "test/vectors/task.tw"), "utf8");
  const [{ type, format, ...definition }, ...bodies] = JSON.parse(vector).provenance.map(({ body }) => body);
  const checked = bodies.find((body) => body.type === "checked");
  function taskOf(length) {
    const id = newId("t");
    const task = createTask(database, id, RUNNER, { ...definition, branch: `holdstrue/${id}` });
    append(database, task, RUNNER, () => Array(length - 1).fill(checked));
    return task;
  }

  // The lengths take turns, so that both meet the same disk. The short log is a new one each time.
  const [short, long] = LENGTHS;
  const kept = taskOf(long);
  const rounds = Array.from({ length: ROUNDS }, () =>
    [taskOf(short), kept].map((task) => timed(() => append(database, task, RUNNER, () => [checked]))),
  );

  console.log(`\nAppending and signing an event, ${ROUNDS} times (target: a median under ${TARGET_MS} ms)`);
  const report = (name, times, note = "") =>
    console.log(
      `  ${name.padEnd(18)} median ${quantile(times, 0.5).toFixed(2)} ms, p95 ${quantile(times, 0.95).toFixed(2)} ms${note}`,
    );
  for (const [index, length] of LENGTHS.entries()) {
    const times = rounds.map((round) => round[index]);
    const isMissed = quantile(times, 0.5) >= TARGET_MS;
    report(`at ${length} events`, times, isMissed ? "  MISSED" : "");
    if (isMissed) process.exitCode = 1;
  }
  report("one bare fsync", fsyncTimes(folder));

  let bytes;
  const writing = timed(() => {
    bytes = Buffer.from(source.writeTaskFile(signedLog(database, kept.id)));
  });
  const reading = timed(() => readTaskFile({ name: "the file", bytes }));
  const size = `${kept.events.length} events, ${(bytes.length / 2 ** 20).toFixed(1)} MiB`;
  console.log(`  a file of ${size}: written in ${writing.toFixed(0)} ms, verified in ${reading.toFixed(0)} ms`);
}

if (resolve(process.argv[1]) === import.meta.filename) benchSigning();
