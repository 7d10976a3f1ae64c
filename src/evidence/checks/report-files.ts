import { readdirSync } from "node:fs";
import { join, resolve } from "node:path";
import picomatch from "picomatch";
import type { Check } from "../../config/config.ts";
import { messageOf, orUndefined } from "../../text/errors.ts";
import { statOf } from "../../workspace/files.ts";
import { describeSize, MB } from "../../workspace/read.ts";
import { lagOf } from "../../workspace/stamps.ts";
import { type Case, readReport, type Tests } from "../reports/read.ts";
import { MAX_FAILING } from "../reports/tally.ts";
import { safe } from "./capture.ts";

/** A report is streamed, but one text or attribute of XML is held whole. */
const MAX_REPORT_BYTES = 256 * MB;

/** How far the clock of a file server may be ahead of ours. */
const AHEAD_MS = 5000;

/** The tests in the reports that a run wrote. One that an earlier run left behind does not count. */
export function readReports(
  root: string,
  { report, cwd }: Check,
  startedAt: number,
  onCase?: (found: Case) => void,
): { tests?: Tests; problem?: string } {
  if (report === undefined) return {};

  const isFresh = (path: string) => {
    const stats = statOf(path);
    // After the clock is set back, an earlier run's report has a time that is yet to come.
    const isPast = stats && stats.ctimeMs < Date.now() + AHEAD_MS;
    return isPast && stats.isFile() && stats.ctimeMs + lagOf(stats.ctimeMs) >= startedAt;
  };
  const paths = [...new Set([join(root, cwd), root].flatMap((folder) => find(folder, report)))].filter(isFresh);
  if (paths.length === 0) return { problem: `the run did not write ${report}` };
  if (paths.some((path) => (statOf(path)?.size ?? 0) > MAX_REPORT_BYTES))
    return { problem: `${report} is over ${describeSize(MAX_REPORT_BYTES)}` };

  try {
    const all = paths.map((path) => readReport(path, onCase));
    const sum = (key: "passed" | "failed" | "skipped") => all.reduce((total, tests) => total + tests[key], 0);
    const failing = all.flatMap((tests) => tests.failing).slice(0, MAX_FAILING);
    return {
      tests: { passed: sum("passed"), failed: sum("failed"), skipped: sum("skipped"), failing: failing.map(safe) },
    };
  } catch (error) {
    return { problem: safe(`${report} could not be read: ${messageOf(error)}`) };
  }
}

/** Git often ignores reports, so its list of files is no help. */
function find(folder: string, pattern: string): string[] {
  const { base, glob } = picomatch.scan(pattern.replace(/\\(?=[\w*])/g, "/"));
  const start = resolve(folder, base);
  if (glob === "" && !statOf(start)?.isDirectory()) return [start];

  const matches = picomatch(glob || "**/*.{xml,tap}", { dot: true });
  return filesIn(start, "", glob === "" || glob.includes("**") ? Infinity : glob.split("/").length)
    .filter((path) => matches(path))
    .map((path) => join(start, path));
}

function filesIn(start: string, folder: string, depth: number): string[] {
  const entries = orUndefined(() => readdirSync(join(start, folder), { withFileTypes: true })) ?? [];
  return entries.flatMap((entry) => {
    const path = join(folder, entry.name);
    if (!entry.isDirectory()) return [path];
    return depth > 1 && !/^(node_modules|\.git)$/.test(entry.name) ? filesIn(start, path, depth - 1) : [];
  });
}
