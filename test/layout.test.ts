import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";

/** A folder imports only from the rows below its own. */
const ROWS = [
  ["cli", "index.ts", "ai-sdk.ts"],
  ["mcp", "web", "library"],
  ["cluster", "eval"],
  ["runner", "replay", "setup", "demo"],
  ["hosts"],
  ["session"],
  ["workflow", "brief"],
  ["tasks"],
  ["facts", "knowledge", "losses"],
  ["ledger", "evidence"],
  ["tree"],
  ["store", "config", "program.ts"],
  ["workspace"],
  ["basis", "shell"],
  ["text"],
];

const ROOT = join(import.meta.dirname, "..");
const SOURCE = join(ROOT, "src");
const files = readdirSync(SOURCE, { recursive: true }).filter(
  (file) => /\.tsx?$/.test(file) && !file.endsWith(".test.ts"),
);
const textOf = (file) => readFileSync(join(SOURCE, file), "utf8");
const folderOf = (file) => file.split("/")[0];
const rowOf = (file) => ROWS.findIndex((row) => row.includes(folderOf(file)));

function importsOf(file) {
  const statements = textOf(file).matchAll(/^(?:import|export) (type )?[^;]*?from "(\.[^"]+\.tsx?)"/gm);
  return [...statements].map(([, type, path]) => ({ file: join(dirname(file), path), typeOnly: type !== undefined }));
}

test("a folder imports only from the rows below its own", () => {
  const upward = files.flatMap((from) =>
    importsOf(from)
      .filter(({ file }) => folderOf(file) !== folderOf(from) && rowOf(file) <= rowOf(from))
      .map(({ file }) => `${from} imports ${file}`),
  );

  expect(files.filter((file) => rowOf(file) < 0)).toEqual([]);
  expect(files.flatMap(importsOf).length).toBeGreaterThan(files.length);
  expect(upward).toEqual([]);
});

test("no module needs itself to run", () => {
  const done = new Set();
  const cycles = [];
  const visit = (file, path) => {
    if (path.includes(file)) cycles.push([...path.slice(path.indexOf(file)), file].join(" > "));
    if (path.includes(file) || done.has(file)) return;

    for (const each of importsOf(file)) if (!each.typeOnly) visit(each.file, [...path, file]);
    done.add(file);
  };
  for (const file of files) visit(file, []);

  expect(cycles).toEqual([]);
});

test("no host's name appears below hosts/", () => {
  const hosts = files.filter((file) => /^hosts\/[\w-]+\/abilities\.ts$/.test(file)).map((file) => file.split("/")[1]);
  // "pi" is part of many words, so a name that short must stand alone, or begin an identifier.
  const patternOf = (host) =>
    host.length > 2
      ? new RegExp(host.replace("-", ".?"), "i")
      : new RegExp(`\\b(${host}(?![a-z])|${host.toUpperCase()}(_|\\b))`);
  const named = files
    .filter((file) => rowOf(file) > rowOf("hosts"))
    .flatMap((file) =>
      hosts.filter((host) => patternOf(host).test(textOf(file))).map((host) => `${file} names ${host}`),
    );

  expect(hosts.toSorted()).toEqual(["ai-sdk", "claude", "codex", "gemini", "opencode", "pi"]);
  expect(named).toEqual([]);
});

const filesWith = (pattern) => files.filter((file) => pattern.test(textOf(file))).toSorted();

/** Any other program is started through the first two. Each of the rest needs what those do not give. */
const STARTS_PROCESSES = {
  "workspace/process.ts": "runs a program to its end",
  "workspace/process-group.ts": "runs a script, and ends all that it started",
  "hosts/run-host.ts": "holds a dialogue with a host over its stdin and stdout",
  "hosts/plugin/server.ts": "keeps our MCP server for as long as the host lives",
  "hosts/exec/child.ts": "hands the agent's own descriptors and signals to its command",
  "hosts/exec/output-pipe.ts": "leaves a `cat` behind, for output that comes after the command's end",
  "evidence/related/runners/trace-plugins.ts": "has the text of a script that Go starts, which runs each test alone",
  "cluster/job-pool.ts": "sends jobs to its children over Node's IPC",
  "web/runs.ts": "follows the output of runs that outlive a request",
  "demo/dashboard.ts": "reads the address of a dashboard that goes on serving",
  "cli/terminal/browser.ts": "starts a browser that outlives the command",
};

test("only the listed files start a process", () => {
  expect(filesWith(/child_process/)).toEqual(Object.keys(STARTS_PROCESSES).toSorted());
});

test("git is started in one file, and only through the module that applies the trusted filters", () => {
  // "git" as a program: the first argument of a call that has more, or the first word of a command.
  expect(filesWith(/(\(\s*|(return|=|:) \[)"git",/)).toEqual(["workspace/git-process.ts"]);
  // The settings say which filters there are, so they must be asked for without that knowledge.
  expect(filesWith(/\bstartGit(Later)?\(/)).toEqual([
    "workspace/git-process.ts",
    "workspace/git-settings.ts",
    "workspace/git.ts",
  ]);
});

test("only text/decode.ts makes a TextDecoder", () => {
  expect(filesWith(/new TextDecoder\b/)).toEqual(["text/decode.ts"]);
});

/** What the library promises, and the entries whose exports a host or Temporal finds by name. */
const ENTRIES =
  /^(index|ai-sdk|library\/api|hosts\/\w+\/(run-)?plugin|hosts\/claude\/mod\/register|cluster\/temporal\/(client|worker|workflows))\.ts$/;

/** A type that its own file names again may be part of a signature, and is left out. So is code in a template string. */
function exportsOf(file) {
  const code = textOf(file).replace(/(?:: |= )`(?:[^`\\]|\\.)*`/gs, "");
  const namesOf = (pattern) => [...code.matchAll(pattern)].map(([, name]) => name);
  const isNamedOnce = (name) => code.match(new RegExp(`\\b${name}\\b`, "g")).length === 1;
  return [
    ...namesOf(/^export (?:async )?(?:function\*?|const|class|enum) (\w+)/gm),
    ...namesOf(/^export (?:interface|type) (\w+)/gm).filter(isNamedOnce),
  ];
}

/** Each as "PATH NAME". Of a module that it takes whole, a file uses whatever it names. */
function namesTakenBy(path) {
  const text = readFileSync(path, "utf8");
  const statements = text.matchAll(/(?:\{([^{}]*)\} from |\* as \w+ from |\bimport\()"(\.[^"]+)"/g);
  return [...statements].flatMap(([, names = text, from]) => {
    const module = join(dirname(path), from);
    return [...new Set(names.match(/\w+/g))].map((name) => `${module} ${name}`);
  });
}

test("every export is used by another file", () => {
  const listed = execFileSync("git", ["ls-files", "-co", "--exclude-standard", "*.ts", "*.tsx", "*.mjs"], {
    cwd: ROOT,
    encoding: "utf8",
  });
  const paths = listed
    .trim()
    .split("\n")
    .map((file) => join(ROOT, file));
  const taken = new Set(paths.filter((path) => existsSync(path)).flatMap(namesTakenBy));
  const isTaken = (file, name) => taken.has(`${join(SOURCE, file)} ${name}`);

  const unused = files
    .filter((file) => !ENTRIES.test(file))
    .flatMap((file) => exportsOf(file).flatMap((name) => (isTaken(file, name) ? [] : `${file} exports ${name}`)));

  expect(files.flatMap(exportsOf).length).toBeGreaterThan(files.length);
  expect(unused).toEqual([]);
});

/** Each name with the two files that may define it. */
const DEFINED_TWICE = {
  // The library's names are promises. Each is what its caller sees of the thing that has the same name inside.
  Call: ["ledger/plan.ts", "library/api.ts"],
  CallResult: ["ledger/records/calls.ts", "library/api.ts"],
  Context: ["ledger/records/sessions.ts", "library/api.ts"],
  Message: ["ledger/collect.ts", "library/api.ts"],
  Session: ["ledger/records/sessions.ts", "library/api.ts"],
  Stop: ["evidence/stop/guard.ts", "library/api.ts"],
  Verdict: ["ledger/verdict.ts", "library/api.ts"],
};

test("an exported type's name is defined once", () => {
  const definers = new Map();
  for (const file of files.toSorted()) {
    for (const [, name] of textOf(file).matchAll(/^export (?:interface|type|(?:abstract )?class|enum) (\w+)/gm)) {
      definers.set(name, [...(definers.get(name) ?? []), file]);
    }
  }

  const repeated = [...definers].filter(([, where]) => where.length > 1);
  expect(Object.fromEntries(repeated)).toEqual(DEFINED_TWICE);
});
