/** What the programs between a check and its test runner do for that runner, so that a part can do without them. */
import { realpathSync } from "node:fs";
import { posix } from "node:path";
import { orUndefined } from "../../text/errors.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { type Lead, leadingOptions, type ProgramCall, UNSET, type Variables } from "../project/calls.ts";
import { at, entriesOf, readData, textAt } from "../project/data.ts";
import { exists, nameOf, ROOT, upFrom } from "../project/files.ts";
import { managerOf, manifestOf, scriptOf } from "../project/packages.ts";
import type { ScriptStart, ScriptStep } from "../project/script-steps.ts";
import { LOCATES } from "../project/script-words.ts";

/** A call with all that is needed to make it again. A path in it may begin with `ROOT`. */
export interface ExactCall {
  /** The words before the program, such as `uv run` or `python -m`. */
  readonly launcher: readonly string[];
  /** As it was written. */
  readonly program: string;
  /** The program's plain name. */
  readonly name: string;
  readonly args: readonly string[];
  /** Where the program runs. */
  readonly cwd: string;
  /** Where the launcher is started. */
  readonly startIn: string;
  /** What the project's commands set on the way, or make `UNSET`. */
  readonly env: Variables;
  /** What a package manager sets. */
  readonly packageEnv: Variables;
}

export interface Surroundings {
  /** The launchers of the calls that led here, and where they were started. */
  readonly wrapper: readonly string[];
  readonly wrappedIn?: string;
  /** The variables that were set before those launchers. */
  readonly outerEnv?: Variables;
  readonly isSandboxed: boolean;
  /** What a workspace's tool puts before each line of a package. */
  readonly label?: string;
  readonly depth: number;
}

/** How these task runners give any command the tools and variables that they give their tasks. */
const OWN_LAUNCHERS = new Map([
  ["pdm", ["run"]],
  ["mise", ["exec", "--"]],
]);

const ASSIGNMENT = /^(\w+)=(.*)$/s;
const ADDS_NOTHING = /^(exec|time|command|corepack|env|cross-env)$/;
const FETCHES = /^(npx|bunx)$/;
const MANAGER = /^(npm|pnpm|yarn|bun)$/;
const SET_BY_MANAGER = /^(npm_(?!config_(?!user_agent))\w+|INIT_CWD|NODE)$/;
const SHELL = /^(ba|da|z|k)?sh$/;

/** `inner` is the step without its launchers. Undefined if one of them cannot be kept or left out. */
export function exactCallOf(
  step: ScriptStep,
  inner: ProgramCall,
  around: Surroundings,
  files: ProjectFiles,
): ExactCall | undefined {
  const [name = "", ...args] = inner.argv;
  const words = step.argv.slice(0, step.argv.length - args.length);
  const program = words.pop() ?? "";
  const env = { ...step.env };

  for (let word = words[0]; word !== undefined; word = words[0]) {
    const [, variable, value = ""] = ASSIGNMENT.exec(word) ?? [];
    if (variable) env[variable] = value;
    else if (FETCHES.test(word) && isInstalled(words[1] ?? program, step.cwd, files)) addPrograms(env, step.cwd);
    else if (!ADDS_NOTHING.test(nameOf(word)) || words[1]?.startsWith("-")) break;
    words.shift();
  }

  const hasMoved = around.wrapper.length > 0 && around.wrappedIn !== step.cwd;
  if (hasMoved || words.some((word) => /^(xargs|sudo)$/.test(word))) return undefined;

  const isManagers = ([variable, value]: [string, string]) =>
    variable === "PATH"
      ? withoutPrograms(value) === withoutPrograms(process.env.PATH ?? "")
      : SET_BY_MANAGER.test(variable);
  // A launcher may replace a variable, as `mise exec` does, so one that was set behind it is set there again.
  const isInner = ([variable, value]: [string, string]) =>
    !LOCATES.test(variable) && !SET_BY_MANAGER.test(variable) && around.outerEnv?.[variable] !== value;
  const innerEnv = around.wrapper.length > 0 ? Object.entries(env).filter(isInner) : [];
  return {
    launcher: [
      ...around.wrapper,
      ...(innerEnv.length > 0 ? ["env", ...settersOf(Object.fromEntries(innerEnv))] : []),
      ...words,
    ],
    program,
    name,
    args,
    cwd: inner.cwd,
    startIn: step.cwd,
    env: Object.fromEntries(Object.entries(env).filter((entry) => !isManagers(entry))),
    packageEnv: Object.fromEntries(Object.entries(env).filter(isManagers)),
  };
}

/** The arguments with which `env` sets these. */
export function settersOf(env: Variables): string[] {
  const entries = Object.entries(env);
  return [
    ...entries.flatMap(([name, value]) => (value === UNSET ? ["-u", name] : [])),
    ...entries.flatMap(([name, value]) => (value === UNSET ? [] : `${name}=${value}`)),
  ];
}

/** How the calls that `call` leads to begin. Undefined if it gives them something that we do not know. */
export function enter(
  call: ExactCall,
  lead: Lead,
  { depth, label, isSandboxed }: Surroundings,
  files: ProjectFiles,
): { around: Surroundings; start: ScriptStart } | undefined {
  const { name, args, cwd } = call;
  const own = [call.program, ...(OWN_LAUNCHERS.get(name) ?? [])];
  const wraps = own.length > 1 && !call.launcher.join(" ").includes(own.join(" "));
  const wrapper = wraps ? [...call.launcher, ...own] : call.launcher;
  const env = { ...call.packageEnv, ...call.env };
  const start = { env, args: [], options: [], hasHiddenVariables: isSandboxed || wrapper.length > 0 };
  const around = { wrapper, wrappedIn: call.startIn, outerEnv: { ...env }, isSandboxed, label, depth: depth + 1 };

  if (MANAGER.test(name) || (name === "node" && args[0] === "--run")) {
    const folder = lead.next?.at(-1)?.source?.cwd ?? lead.next?.[0]?.cwd ?? cwd;
    const isOwnWay = args.some((arg) => /^--(bun|ignore-scripts|env-file.*)$/.test(arg));
    if (choosesOtherwise(args) || isOwnWay || !runsPlainly(folder, lead.task, files)) return undefined;

    if (lead.task !== undefined) Object.assign(env, variablesOfScript(lead.task, folder, call, files));
    if (!lead.members) addPrograms(env, folder);
    return { around, start };
  }

  if (/^(run-s|run-p|npm-run-all2?|turbo|lerna)$/.test(name))
    return choosesOtherwise(args) || args.includes("--") ? undefined : { around, start };
  if (/^(c8|nyc)$/.test(name)) return loadsCode(args, cwd, files) ? undefined : { around, start };
  if (name === "coverage") return enterCoverage(call, around, start);
  if (lead.env)
    return { around, start: { ...start, env: { ...env, ...lead.env }, options: name === "mise" ? ["e"] : [] } };

  if (SHELL.test(name)) {
    const { options, rest } = leadingOptions(args, "-o -eo -euo -euxo -exo");
    const flags = options.flatMap((option) => (option.startsWith("-") ? [...option] : option));
    return { around, start: { ...start, args: rest.slice(flags.includes("c") ? 2 : 1), options: flags } };
  }
  return name.includes("/") ? { around, start: { ...start, args } } : undefined;
}

/** The label of a package's lines, as reports/read.ts finds it in the output of the whole call. */
export function labelOf({ name, cwd }: ExactCall, { members = [] }: Lead, folder: string, files: ProjectFiles) {
  if (name === "turbo") return textAt(manifestOf(files, folder), "name");
  return name === "pnpm" && members.length > 1 ? posix.relative(`/${cwd}`, `/${folder}`) : undefined;
}

/** `coverage run -m pytest` becomes `pytest` of the same environment, with the folder on its path as `-m` has it. */
function enterCoverage({ launcher, program, args, cwd }: ExactCall, around: Surroundings, start: ScriptStart) {
  if (!args.includes("-m")) return undefined;
  if (launcher.at(-1) === "-m") return { around, start };

  const { env } = start;
  const first = (variable: string, folder: string) =>
    [posix.resolve(ROOT, cwd, folder), env[variable] ?? process.env[variable]].filter(Boolean).join(":");
  const programs = program.includes("/") && { PATH: first("PATH", posix.dirname(program)) };
  return { around, start: { ...start, env: { ...env, ...programs, PYTHONPATH: first("PYTHONPATH", ".") } } };
}

/** Whether packages are chosen in a way that `selectMembers` does not follow, as by history or by what depends on what. */
function choosesOtherwise(args: readonly string[]): boolean {
  const own = args.includes("--") ? args.slice(0, args.indexOf("--")) : args;
  return own.some((arg) => /\.\.\.|\[|^--(affected|since|changed|no-private|filter-prod|resume-from|only)/.test(arg));
}

function loadsCode(args: readonly string[], cwd: string, files: ProjectFiles): boolean {
  const configs = [".nycrc", ".nycrc.json", ".nycrc.yml", "nyc.config.js"].map((name) => files.read(within(cwd, name)));
  const isConfigured =
    at(manifestOf(files, cwd), "nyc", "require") || configs.some((text) => /require|extends/.test(text ?? ""));
  return Boolean(isConfigured) || args.some((arg) => /^(-i|--require)(=|$)/.test(arg));
}

/** Whether scripts get no more than the usual: no Node options, variables or Plug'n'Play, and no pre-script is skipped. */
function runsPlainly(folder: string, script: string | undefined, files: ProjectFiles): boolean {
  const isSet = (file: string, ...keys: string[]) =>
    upFrom(folder).some((each) => at(readData(files, within(each, file)), ...keys) !== undefined);
  const isThere = (file: string) => upFrom(folder).some((each) => exists(files, within(each, file)));

  const addsMore =
    isThere(".pnp.cjs") ||
    isThere(".env.yarn") ||
    isSet(".npmrc", "node-options") ||
    isSet("pnpm-workspace.yaml", "nodeOptions") ||
    isSet(".yarnrc.yml", "injectEnvironmentFiles") ||
    isSet("bunfig.toml", "run", "bun");
  const hasPreScript = script !== undefined && scriptOf(files, folder, `pre${script}`) !== undefined;
  return !addsMore && !(hasPreScript && (isThere(".yarnrc.yml") || isSet(".npmrc", "ignore-scripts")));
}

const programsIn = (folder: string) => within(folder, "node_modules/.bin");

function isInstalled(program: string, cwd: string, files: ProjectFiles): boolean {
  return upFrom(cwd).some((folder) => files.list(programsIn(folder)).includes(program));
}

function addPrograms(env: Record<string, string>, cwd: string): void {
  const folders = upFrom(cwd).map((folder) => `${ROOT}/${programsIn(folder)}`);
  const rest = (env.PATH ?? process.env.PATH ?? "").split(":").filter((folder) => !folders.includes(folder));
  env.PATH = [...folders, ...rest].join(":");
}

function withoutPrograms(path: string): string {
  return path.replace(/[^:]*\/node_modules\/\.bin(:|$)/g, "");
}

function variablesOfScript(script: string, folder: string, call: ExactCall, files: ProjectFiles): Variables {
  const manifest = manifestOf(files, folder);
  const manager = managerOf(files, folder);
  const version = textAt(manifest, "packageManager")?.match(/@([\d.]+)/)?.[1] ?? "?";
  const tables = ["config", "engines"].flatMap((table) =>
    entriesOf(at(manifest, table)).map(([key, value]) => [`npm_package_${table}_${key}`, String(value)]),
  );
  const variables = {
    INIT_CWD: posix.join(ROOT, call.cwd),
    NODE: onPath("node"),
    npm_node_execpath: onPath("node"),
    npm_execpath: onPath(manager),
    npm_command: "run-script",
    npm_config_user_agent: `${manager}/${version} node/${process.version} ${process.platform} ${process.arch}`,
    npm_lifecycle_event: script,
    npm_lifecycle_script: textAt(manifest, "scripts", script),
    npm_package_json: posix.join(ROOT, folder, "package.json"),
    npm_package_name: textAt(manifest, "name"),
    npm_package_version: textAt(manifest, "version"),
  };
  return Object.fromEntries([...Object.entries(variables), ...tables].filter(([, value]) => value !== undefined));
}

function onPath(program: string): string | undefined {
  for (const folder of process.env.PATH?.split(":") ?? []) {
    const path = orUndefined(() => realpathSync.native(posix.join(folder, program)));
    if (path) return path;
  }
  return undefined;
}
