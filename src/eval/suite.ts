/** A suite's file, checked and with every default filled in. */
import { dirname, resolve } from "node:path";
import type { Source } from "../config/cache.ts";
import { type Agent, DEFAULT_CONFIG, DEFAULT_TIMEOUT_MS } from "../config/config.ts";
import { parseDuration } from "../config/duration.ts";
import { overrideTasks } from "../config/validate-tasks.ts";
import { type Parsed, parseYaml } from "../config/yaml.ts";
import { realPath, statOf } from "../workspace/files.ts";
import { findWorktree } from "../workspace/repository.ts";
import { type Length, SUITE, type SuiteFile, type TokenPrices } from "./schema.ts";

export interface Suite {
  /** Its file. All paths here are absolute. */
  readonly path: string;
  readonly repeats: number;
  readonly agents: readonly Agent[];
  readonly sandbox?: string;
  readonly prices?: TokenPrices;
  readonly tasks: readonly SuiteTask[];
}

/** One of a suite's tasks. It has no log and no workflow, and so is not a `Task`. */
export interface SuiteTask {
  readonly name: string;
  readonly request: string;
  readonly length: Length;
  /** With no commit, a folder whose files are taken as they are. */
  readonly repository: string;
  readonly commit?: string;
  readonly setup?: string;
  /** The commands that the agent knows of. */
  readonly checks: Readonly<Record<string, string>>;
  readonly hidden: readonly { readonly name: string; readonly run: string; readonly weight: number }[];
  /** A folder that is laid over the agent's work, for the hidden checks. */
  readonly overlay?: string;
  readonly timeout: number;
  readonly tokens?: number;
}

const DEFAULT_REPEATS = 3;

/** Throws one line with the file, the line and the cause. */
export function readSuite(source: Source, path: string): Suite {
  const parsed = parseYaml(source, SUITE);
  if ("problem" in parsed) throw new Error(parsed.problem);

  const { repeats = DEFAULT_REPEATS, sandbox, prices, tasks, agents: written } = parsed.file;
  const settings = overrideTasks(DEFAULT_CONFIG, { ...parsed, file: { agents: written } });
  if ("problem" in settings) throw new Error(settings.problem);

  return {
    ...{ path, repeats, sandbox, prices },
    agents: settings.agents ?? [],
    tasks: Object.entries(tasks).map(([name, task]) => problemOf(parsed, dirname(path), name, task)),
  };
}

const URL_LIKE = /^(\w+:\/\/|[\w.-]+@[\w.-]+:)/;

function problemOf(
  { file, problemAt }: Parsed<SuiteFile>,
  base: string,
  name: string,
  own: SuiteFile["tasks"][string],
): SuiteTask {
  const {
    request,
    length,
    hidden,
    repository = "",
    commit,
    setup,
    checks = {},
    overlay,
    timeout = "",
    tokens,
  } = { ...file, ...own };
  const mistake = (key: string, cause: string) =>
    new Error(problemAt(key in own || !(key in file) ? ["tasks", name, key] : [key], cause));
  function folderAt(key: string, written: string): string {
    const folder = realPath(resolve(base, written.trim()));
    if (statOf(folder)?.isDirectory()) return folder;
    throw mistake(key, `"${key}" names ${folder}, which is no folder. Give a path from the suite's file.`);
  }

  const isRemote = URL_LIKE.test(repository);
  if (repository === "") throw mistake("repository", `"${name}" has no "repository". Give a folder, or a git URL.`);
  const place = isRemote ? repository.trim() : folderAt("repository", repository);
  if (commit === undefined && (isRemote || statOf(`${place}/.git`)))
    throw mistake("repository", `"${name}" has no "commit". Say where in the repository the work begins.`);

  const top = commit === undefined || isRemote || statOf(`${place}/objects`) ? place : findWorktree(place)?.root;
  if (top !== place)
    throw mistake("repository", `${place} is not the top of a repository. Name ${top ?? "one"}, or give no "commit".`);

  return {
    ...{ name, length, setup, checks, tokens },
    request: request.trim(),
    repository: place,
    commit: commit?.trim(),
    hidden: Object.entries(hidden).map(([name, check]) =>
      typeof check === "string" ? { name, run: check, weight: 1 } : { name, run: check.run, weight: check.weight ?? 1 },
    ),
    overlay: overlay && folderAt("overlay", overlay),
    timeout: parseDuration(timeout) ?? DEFAULT_TIMEOUT_MS,
  };
}
