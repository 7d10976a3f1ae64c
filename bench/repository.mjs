// The large repository in which the benchmarks run, and how they start programs there.
import { spawnSync } from "node:child_process";
import { mkdirSync, mkdtempSync, readFileSync, realpathSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const [FILES, OBSERVED, LINES] = [50_000, 200, 200];
/** The files from this one on, to the end of those with real content, are seven times as long. */
export const LARGE = 1100;
export const ROUNDS = Math.min(99, Number(process.argv[2] ?? 21));

export const dist = fileURLToPath(new URL("../dist/", import.meta.url));
export const base = realpathSync(mkdtempSync(join(tmpdir(), "holdstrue-bench-")));
export const root = join(base, "repo");
export const rollout = join(base, "rollout.jsonl");
// Nothing is inherited: NODE_EXTRA_CA_CERTS, for one, slows bare Node 20 and so would flatter every ratio.
const env = {
  PATH: `${join(base, "bin")}:${process.env.PATH}`,
  HOME: base,
  npm_config_update_notifier: "false",
  GIT_CONFIG_NOSYSTEM: "1",
};

export const pathOf = (index) => join(root, `src/part${index % 50}/unit${index % 2500}/file${index}.ts`);
export const sourceOf = (index) =>
  Array.from(
    { length: index >= LARGE ? LINES * 7 : LINES },
    (_, line) => `export const value${line} = compute(${index}, ${line});\n`,
  ).join("");
export const numbered = (path) =>
  readFileSync(path, "utf8")
    .split("\n")
    .map((line, index) => `${index + 1}\t${line}`)
    .join("\n");

export function run(program, args, input, output = "pipe", cwd = root) {
  const start = process.hrtime.bigint();
  const result = spawnSync(program, args, { cwd, env, input, encoding: "utf8", stdio: ["pipe", output, "pipe"] });
  if (result.status !== 0) throw new Error(`${program} ${args}: ${result.stderr}`);
  return { milliseconds: Number(process.hrtime.bigint() - start) / 1e6, stdout: result.stdout };
}

/** By its real path, as the git on the PATH counts its starts. */
const realGit = spawnSync("sh", ["-c", "command -v git"], { encoding: "utf8" }).stdout.trim();
export const gitStatus = (cwd = root) => run(realGit, ["status"], "", "pipe", cwd).milliseconds;

export const gitStarts = () => readFileSync(join(base, "git-starts")).length;

export function makeRepository() {
  for (let index = 0; index < FILES; index++) {
    mkdirSync(dirname(pathOf(index)), { recursive: true });
    writeFileSync(pathOf(index), index < OBSERVED + 1000 ? sourceOf(index) : `export const file = ${index};\n`);
  }
  writeFileSync(
    join(root, ".gitignore"),
    "node_modules/\ndist/\ncoverage/\n*.log\n.env\n.env.*\n.DS_Store\n*.tsbuildinfo\n",
  );
  // The checks take no time, so that a figure is holdstrue's own. Their names are ones that agents really type.
  const scripts = { lint: "true", test: "true", flood: "yes a line of a long and noisy log | head -c $BYTES" };
  writeFileSync(join(root, "package.json"), JSON.stringify({ scripts }));
  mkdirSync(join(root, ".holdstrue"));
  writeFileSync(
    join(root, ".holdstrue/config.yaml"),
    `checks:
  lint: { run: npm run lint, inputs: [src] }
  test: { run: npm test, inputs: [src] }
  megabyte: { run: BYTES=1000000 npm run flood, when: manual }
  gigabyte: { run: BYTES=1000000000 npm run flood, when: manual }
`,
  );
  run("sh", [
    "-c",
    "git init -q && git add -A && git -c gc.auto=0 -c user.name=bench -c user.email=bench@example.com commit -qm start",
  ]);
  run(process.execPath, [join(dist, "holdstrue.cjs"), "init", "--host", "claude"]);
  // Each session is given these in its brief, and so has them to watch.
  for (let index = 0; index < 5; index++)
    run(process.execPath, [
      join(dist, "holdstrue.cjs"),
      "fact",
      "add",
      `s${index}`,
      "c",
      "--evidence",
      `${pathOf(20_000 + index)}:1`,
    ]);

  // Notes each start of git, to show which calls look at the whole tree.
  mkdirSync(join(base, "bin"));
  writeFileSync(join(base, "bin", "git"), `#!/bin/sh\nprintf x >> '${base}/git-starts'\nexec '${realGit}' "$@"\n`, {
    mode: 0o755,
  });
  writeFileSync(join(base, "git-starts"), "");
  writeFileSync(rollout, "");
}

export function peakMemory(args, input, output, cwd = root) {
  const report = join(base, "report.cjs");
  writeFileSync(
    report,
    `process.on("exit", () => require("fs").writeFileSync("${base}/status", require("fs").readFileSync("/proc/self/status")))`,
  );
  const { stdout } = run(process.execPath, ["-r", report, ...args], input, output, cwd);
  return { stdout, megabytes: Number(/VmHWM:\s*(\d+)/.exec(readFileSync(join(base, "status"), "utf8"))[1]) / 1024 };
}

export const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

let ids = 0;
export const toolCall = (tool_name, tool_input) => ({ tool_name, tool_input, tool_use_id: `call-${++ids}` });
export const payload = (host, hook_event_name, fields) => ({
  session_id: host,
  cwd: root,
  transcript_path: rollout,
  prompt_id: "one",
  hook_event_name,
  ...fields,
});

export function row(name, ratio, against, target) {
  const missed = target !== undefined && ratio > target;
  console.log(
    `${name.padEnd(40)} ${ratio.toFixed(2).padStart(6)} ${`${target ?? "-"}`.padStart(7)}  ${against}${missed ? "  MISSED" : ""}`,
  );
  if (missed) process.exitCode = 1;
}
