/** Which files a scratch copy takes: the worktree's, its dependencies and fixtures, and all that its links lead to. */
import { lstatSync, readdirSync, readlinkSync, type Stats } from "node:fs";
import { dirname, join, resolve } from "node:path";
import { setImmediate as pause } from "node:timers/promises";
import { isWithin } from "../../basis/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { formatBytes } from "../../text/numbers.ts";
import { redact } from "../../text/secrets.ts";
import { readText, realPath, statOf } from "../../workspace/files.ts";
import { OutOfTime } from "../../workspace/process.ts";
import { isCheckout, isEnvironment } from "../folders.ts";
import { selectorOf } from "../patterns.ts";
import type { Repo } from "../repo.ts";
import type { Scan } from "../scan.ts";
import { isLoadable, isRebuilt } from "../snapshots/rebuilt.ts";

/** The copy would not behave as the worktree does, so nothing may be concluded from it. */
export class Unfaithful extends Error {}

/** By absolute path, each folder before what is in it. A link's `target` is absolute too. */
export type CopyPlan = ReadonlyMap<string, { readonly stats: Stats; readonly target?: string }>;

/** Where a file lies: among the project's own, in what it has installed, or in a folder that a link leads to. */
type Region = "own" | "installed" | "linked";

const MAX_BYTES = 4 * 1024 ** 3;
const MAX_FILES = 500_000;
const MAX_SECRET_BYTES = 64 * 1024;

const INSTALLED =
  /\/(node_modules|bower_components|__pypackages__|\.?venv|\.pixi|\.yarn|vendor|deps|Pods|[^/]+\.egg-info|\.pnp\.[^/]+)$/;
const NEVER = /\/(\.git|\.holdstrue\/inbox|holdstrue-copy-\w+|node_modules\/\.(cache|vite[\w-]*))$/;
const SECRET =
  /\/(\.env[^/]*|[^/]*\.(env|pem|key|p12|pfx|jks|tfvars|local)|[^/]*\.local\.[^/]+|[^/]*(secret|credential)[^/]*|\.(npm|net|pypi)rc|\.pgpass|\.dev\.vars|local_settings\.py)$/i;
const SECRET_FOLDER = /\/(\.?(secrets?|credentials?)|\.(envs?|aws|ssh|gnupg|kube))\//i;
const IN_BIN = /\/[.s]?bin\/[^/]+$/;
const SYSTEM = /^\/(usr|opt|bin|sbin|lib\w*|etc|dev|proc|sys|nix|System|Library|Applications)(\/|$)/;

/** An installed program finds its libraries by its place, so a link to one stays as it is, like one into the system. */
export function staysOutside(root: string, link: string, target: string): boolean {
  if (isWithin(target, root) || isWithin(root, target)) return false;

  const stats = [link, target].some((each) => IN_BIN.test(each)) ? statOf(target) : undefined;
  const isProgram = stats?.isFile() === true && (stats.mode & 0o111) !== 0;
  return isProgram || (SYSTEM.test(target) && target.split("/")[1] !== root.split("/")[1]);
}

export function targetOf(root: string, link: string, text: string): string {
  const target = resolve(dirname(link), text);
  return isWithin(target, root) ? target : realPath(target);
}

/** Build output is left out unless it is asked for, since it was made from the present code. */
export async function planCopy(
  { worktree: { root }, config }: Repo,
  { present, keepsBuild }: { readonly present: Scan; readonly keepsBuild?: boolean },
  maxFiles: number,
  signal: AbortSignal,
): Promise<CopyPlan> {
  const listed = withFolders(present.files.paths.map((path) => `${root}/${path}`));
  const isNamed = selectorOf(config.scratch?.secrets ?? []);
  const plan = new Map<string, { stats: Stats; target?: string }>();
  const linked = new Set<string>();
  let bytes = 0;

  function isLeftOut(file: string, stats: Stats, region: Region): boolean {
    if (NEVER.test(file)) return true;
    if (region === "installed" || listed.has(file)) return false;

    const path = file.slice(root.length + 1);
    if (region === "own" && isNamed(path)) return false;
    const isAmongSecrets = SECRET_FOLDER.test(region === "own" ? `/${path}` : file);
    if (!stats.isDirectory() && (isAmongSecrets || isSecret(file))) return true;
    if (region !== "own") return false;

    const name = stats.isDirectory() ? `${path}/` : path;
    // Another checkout, such as an agent's worktree, is no part of this one.
    return (isRebuilt(name, true) && !(keepsBuild && isLoadable(name))) || (stats.isDirectory() && isCheckout(file));
  }

  async function add(file: string, around: Region): Promise<void> {
    const stats = orUndefined(() => lstatSync(file));
    if (!stats || plan.has(file) || !(stats.isFile() || stats.isDirectory() || stats.isSymbolicLink())) return;

    const isInstalled = INSTALLED.test(file) || (around === "own" && stats.isDirectory() && isEnvironment(file));
    const region = isInstalled && !listed.has(file) ? "installed" : around;
    if (isLeftOut(file, stats, region)) return;

    const target = stats.isSymbolicLink() ? targetOf(root, file, readlinkSync(file)) : undefined;
    plan.set(file, { stats, target });
    bytes += stats.size;
    if (bytes > MAX_BYTES || plan.size > MAX_FILES)
      throw new Unfaithful(`a copy would have over ${formatBytes(MAX_BYTES)} or ${MAX_FILES} files`);
    if (plan.size > maxFiles) throw new OutOfTime("there is no time for a first copy");
    if (plan.size % 1000 === 0) await pause(undefined, { signal });

    if (target && !isWithin(target, root) && !isWithin(root, target) && !staysOutside(root, file, target))
      linked.add(target);
    if (stats.isDirectory())
      for (const name of orUndefined(() => readdirSync(file)) ?? []) await add(join(file, name), region);
  }

  await add(root, "own");
  for (const target of linked) await add(target, "linked");
  return plan;
}

/** With every folder above them. */
export function withFolders(files: Iterable<string>): Set<string> {
  const all = new Set<string>();
  for (const file of files) for (let each = file; !all.has(each); each = dirname(each)) all.add(each);
  return all;
}

/** By its name, or by a credential in it. */
export function isSecret(file: string): boolean {
  if (SECRET.test(file)) return true;

  const stats = statOf(file);
  const text = stats?.isFile() && stats.size <= MAX_SECRET_BYTES ? (readText(file) ?? "") : "";
  return redact(text) !== text;
}
