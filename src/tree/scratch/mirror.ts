/** Brings a folder up to date with a plan. A file's copy has the folder's path before its own, so that links fit. */
import {
  constants,
  copyFileSync,
  lstatSync,
  mkdirSync,
  readdirSync,
  readFileSync,
  readlinkSync,
  rmSync,
  type Stats,
  symlinkSync,
  utimesSync,
  writeFileSync,
} from "node:fs";
import { dirname, relative } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { orUndefined } from "../../text/errors.ts";
import { asPattern } from "../../text/patterns.ts";
import { type CopyPlan, staysOutside, withFolders } from "./plan.ts";

export interface Mirror {
  readonly folder: string;
  /** The worktree's. */
  readonly root: string;
}

/** When the folder was last brought up to date. */
export interface Mirrored {
  readonly startedAt: number;
  readonly endedAt: number;
}

/** Installers write the project's own path into these: editable installs, and the scripts that start a tool. */
const HAS_OWN_PATH =
  /\/site-packages\/([^/]+\.(pth|egg-link)|_+editable_[^/]*\.py)$|\/pyvenv\.cfg$|\/(\.?venv[^/]*\/bin|env\/bin|node_modules\/\.bin)\/[^/]+$/;
const MAX_SCRIPT_BYTES = 1_000_000;
/** Of the coarsest file systems. */
const TICK_MS = 2000;

/** Gives what is in the worktree its place in the copy, in any text. */
export function moved({ folder, root }: Mirror, text: string): string {
  return text.replace(new RegExp(`(?<![\\w.-])${asPattern(root)}(?![\\w.-])`, "g"), () => folder + root);
}

export function linkText({ folder, root }: Mirror, link: string, target: string): string {
  return staysOutside(root, link, target) ? target : relative(dirname(folder + link), folder + target) || ".";
}

export async function update(mirror: Mirror, plan: CopyPlan, last: Mirrored | undefined, signal: AbortSignal) {
  const { folder } = mirror;
  const wanted = withFolders(plan.keys());
  const current = new Set<string>();
  let count = 0;

  function isCurrent(file: string, copy: Stats): boolean {
    const { stats, target } = plan.get(file) ?? {};
    if (!stats || stats.isDirectory()) return copy.isDirectory() && wanted.has(file);
    if (target) return copy.isSymbolicLink() && readlinkSync(folder + file) === linkText(mirror, file, target);

    const isAlike = copy.mode === stats.mode && copy.size === stats.size && Math.abs(copy.mtimeMs - stats.mtimeMs) < 1;
    return isAlike && last !== undefined && stats.ctimeMs < last.startedAt - TICK_MS && copy.ctimeMs <= last.endedAt;
  }

  async function sweep(within: string): Promise<void> {
    for (const name of readdirSync(folder + within)) {
      const file = `${within}/${name}`;
      const copy = lstatSync(folder + file);
      if (++count % 1000 === 0) await pause(undefined, { signal });

      if (!isCurrent(file, copy)) rmSync(folder + file, { recursive: true, force: true });
      else if (current.add(file) && copy.isDirectory()) await sweep(file);
    }
  }

  mkdirSync(folder, { recursive: true });
  await sweep("");
  for (const [file, { stats, target }] of plan) {
    if (current.has(file)) continue;
    if (++count % 200 === 0) await pause(undefined, { signal });

    if (!plan.has(dirname(file)) || stats.isDirectory())
      mkdirSync(folder + (stats.isDirectory() ? file : dirname(file)), { recursive: true });
    if (target) symlinkSync(linkText(mirror, file, target), folder + file);
    else if (stats.isFile()) copyFile(mirror, file, stats);
  }
}

function copyFile(mirror: Mirror, file: string, { size, mode, atimeMs, mtimeMs }: Stats): void {
  const copy = mirror.folder + file;
  const text = HAS_OWN_PATH.test(file) && size < MAX_SCRIPT_BYTES ? orUndefined(() => readFileSync(file, "utf8")) : "";
  try {
    if (text?.includes(mirror.root) && !text.includes("\0")) writeFileSync(copy, moved(mirror, text), { mode });
    else copyFileSync(file, copy, constants.COPYFILE_FICLONE);
    // Make must find what is installed no older than its lock file.
    utimesSync(copy, atimeMs / 1000, mtimeMs / 1000);
  } catch (error) {
    // A check could not have read it either.
    if (!(error instanceof Error && "code" in error && /^(ENOENT|EACCES)$/.test(String(error.code)))) throw error;
  }
}
