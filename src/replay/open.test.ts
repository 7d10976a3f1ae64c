import { execFileSync, spawn } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { open } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join, relative } from "node:path";
import { gzipSync } from "node:zlib";
import { afterEach, beforeEach, expect, test } from "vitest";
import { listFiles, openRecording } from "./open.ts";

let folder = "";
beforeEach(() => {
  folder = mkdtempSync(join(tmpdir(), "holdstrue-open-"));
});
afterEach(() => rmSync(folder, { recursive: true }));

const SAYINGS = {
  name: "sayings",
  matches: (first) => first.some((value) => value.say || value.rows),
  open: () => ({
    read: (value) => (value.rows ?? [value]).map(({ say }) => ({ kind: "prompt", text: say })),
    end: () => [],
  }),
};
const ROWS = [{ say: "één" }, { say: "two 🙂" }, { say: 'a \\"NaN' }];
const SAID = ROWS.map(({ say }) => say);
const linesOf = (rows) => rows.map((row) => `${JSON.stringify(row)}\n`).join("");
const LINES = linesOf(ROWS);
const INDENTED = JSON.stringify({ rows: ROWS }, null, 2);

function save(content, name = "run") {
  writeFileSync(join(folder, name), content);
  return join(folder, name);
}

async function read(path, onBytes = () => {}) {
  const opened = await openRecording(path, [SAYINGS], onBytes);
  const said = [];
  for await (const entries of opened.entries) said.push(...entries.map(({ text }) => text));
  return { said, skipped: opened.skippedRows() };
}

test.each([
  ["lines", LINES],
  ["lines with a BOM, CRLF and blank lines", `\uFEFF\r\n${LINES.replaceAll("\n", "\r\n\r\n")}`],
  ["lines that end in a carriage return alone", LINES.replaceAll("\n", "\r")],
  ["Python's NaN and Infinity", LINES.replaceAll("}", ',"cost":NaN,"limit":-Infinity}')],
  ["a compact document", JSON.stringify({ rows: ROWS })],
  ["an indented document", INDENTED],
  ["a document on many lines with no indent", INDENTED.replace(/^ +/gm, "")],
  ["indented values one after another", ROWS.map((row) => JSON.stringify(row, null, 2)).join("\n")],
  ["gzip", gzipSync(LINES)],
  ["gzip in two members", Buffer.concat([gzipSync(LINES.slice(0, 20)), gzipSync(LINES.slice(20))])],
  ["gzip padded with zeros", Buffer.concat([gzipSync(LINES), Buffer.alloc(100_000)])],
  ["UTF-16", Buffer.from(`\uFEFF${INDENTED}`, "utf16le")],
  ["big-endian UTF-16, gzipped", gzipSync(Buffer.from(`\uFEFF${LINES}`, "utf16le").swap16())],
])("reads %s", async (_, content) => {
  expect(await read(save(content))).toEqual({ said: SAID, skipped: 0 });
});

test.each([
  ["a cut last line", `${LINES}{"say":"fo`],
  ["a damaged first line", `{"say":"ze\n${LINES}`],
  ["the end of a line at the start", `ro"}\n${LINES}`],
  ["a log line at the start", `[INFO] started\n${LINES}`],
  ["NULs left by a crash", LINES.replace("\n", "\n\0\0\0\n")],
  ["a gzip stream without its end", gzipSync(LINES).subarray(0, -4)],
  ["the cut item of a compact document", `${JSON.stringify({ rows: ROWS }).slice(0, -2)},{"say":"four","more":[1`],
  ["the cut item of an indented document", INDENTED.replace(/\n {2}\]\n\}$/, ',\n    {\n      "say": "fo')],
])("skips and counts %s", async (_, content) => {
  expect(await read(save(content))).toEqual({ said: SAID, skipped: 1 });
});

test("keeps every row before the cut in a long gzip stream", async () => {
  const rows = Array.from({ length: 40_000 }, (_, index) => ({ say: `é${index}` }));
  const { said, skipped } = await read(save(gzipSync(linesOf(rows)).subarray(0, -200)));

  expect(said.length).toBeGreaterThan(39_800);
  expect(said).toEqual(rows.slice(0, said.length).map(({ say }) => say));
  expect(skipped).toBe(1);
});

test("reads no further than it is asked, and reports the bytes on disk", async () => {
  const content = Buffer.from(LINES.repeat(20_000));
  let bytes = 0;
  const opened = await openRecording(save(content), [SAYINGS], (count) => (bytes += count));
  expect(bytes).toBeLessThan(content.length / 10);

  for await (const _ of opened.entries);
  expect(bytes).toBe(content.length);
});

test.each([
  ["", "it is empty"],
  [" \n\n", "it is empty"],
  ["# Notes\n", "it is not JSON, or is cut at its very start"],
  [
    Buffer.from([0x7f, 0x45, 0x4c, 0x46, 2, 1, 0, 0]),
    "it is not JSON: it is binary, or UTF-16 with no byte-order mark",
  ],
  [Buffer.from(LINES, "utf16le"), "it is not JSON: it is binary, or UTF-16 with no byte-order mark"],
  [`${"run.json".padEnd(257, "\0")}ustar\0`, "it is a tar archive"],
  [Buffer.from("28b52ffd0000", "hex"), "it is compressed with zstd, and only gzip is read"],
  ['{"name":"a package"}', "it is JSON, but not a run in a known format"],
  ['{"name":"a package","ro', "it is cut or damaged JSON, with no run before the damage"],
  [gzipSync(LINES).subarray(0, 12), "its gzip stream is cut or damaged before a run starts"],
])("says why file %# is no run", async (content, reason) => {
  await expect(read(save(content))).rejects.toHaveProperty("message", reason);
});

test.each([
  ["text", "a line of a log\n"],
  ["rows", '{"level":"info"}\n'],
  ["one line", `[{"id":"${"x".repeat(1000)}"},`],
])("gives up early on a huge file of other %s", async (_, part) => {
  const content = Buffer.alloc(40_000_000, part);
  let bytes = 0;

  await expect(read(save(content), (count) => (bytes += count))).rejects.toThrow(/^it /);
  expect(bytes).toBeLessThan(content.length / 2);
});

test("refuses a document that is too large to hold", async () => {
  const megabyte = gzipSync(`{"say":"${"x".repeat(2 ** 20)}"},`);
  const content = Buffer.concat([gzipSync('{"rows":['), ...Array(130).fill(megabyte)]);

  await expect(read(save(content))).rejects.toThrow("it is one JSON document of over 128 MB");
});

test("reads a pipe, and does not wait for one that nobody writes to", async () => {
  const pipe = join(folder, "pipe");
  execFileSync("mkfifo", [pipe]);
  await expect(read(pipe)).rejects.toThrow("it is empty");

  const writer = await open(pipe, "r+");
  spawn("sh", ["-c", 'sleep 0.2; printf %s "$0"', LINES], { stdio: ["ignore", writer.fd, "ignore"] });
  await writer.close();
  expect((await read(pipe)).said).toEqual(SAID);
});

test("lists each file once and in order, through links but not round them", () => {
  for (const name of ["b", ".git", "node_modules"]) mkdirSync(join(folder, name));
  for (const name of ["c", "b/x", "a", ".git/x", "node_modules/x"]) save("12", name);
  symlinkSync(folder, join(folder, "b/up"));
  symlinkSync(join(folder, "a"), join(folder, "d"));
  symlinkSync(join(folder, "gone"), join(folder, "e"));
  execFileSync("mkfifo", [join(folder, "pipe")]);

  const { files, problems } = listFiles([folder, join(folder, "c"), join(folder, "missing")]);

  expect(files.map(({ path, size }) => `${relative(folder, path)} ${size}`)).toEqual(["a 2", "b/x 2", "c 2"]);
  expect(problems.map(({ path, reason }) => `${relative(folder, path)}: ${reason}`)).toEqual([
    "e: it does not exist",
    "pipe: it is a pipe, not a file",
    "missing: it does not exist",
  ]);
});
