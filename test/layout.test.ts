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
  ["facts", "knowledge"],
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
  expect(files.filter((file) => rowOf(file) > rowOf("hosts") && /claude|codex/i.test(textOf(file)))).toEqual([]);
});

/** What the library promises, and the entries whose exports a host or Temporal finds by name. */
const ENTRIES =
  /^(index|ai-sdk|library\/api|hosts\/\w+\/(run-)?plugin|cluster\/temporal\/(client|worker|workflows))\.ts$/;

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
