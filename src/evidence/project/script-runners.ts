import { parseOptions } from "../../shell/options.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { callsOf, type Lead, leadingOptions, type ProgramCall } from "./calls.ts";
import { at, readData, textAt, textsOf } from "./data.ts";
import { matches, search, upFrom } from "./files.ts";
import { inMembers, scriptCall } from "./package-managers.ts";
import { manifestOf, packageAround, scriptNames, workspaceOf } from "./packages.ts";
import { keyOf } from "./parts.ts";

const TURBO_COMMANDS = /^(watch|prune|login|link|gen|daemon|ls)$/;
const TURBO_BOOKKEEPING = ["description", "outputs", "outputLogs", "outputMode", "env", "passThroughEnv"];

/** Follows the programs that run several scripts of a package, or one script of many packages. */
export function followScriptRunner({ argv, cwd }: ProgramCall, files: ProjectFiles): Lead | undefined {
  const [name = "", ...args] = argv;
  if (/^(run-[sp]|npm-run-all2?)$/.test(name)) {
    const { operands, beforeDashes } = parseOptions(args, "--max-parallel --npm-path");
    return { next: operands.slice(0, beforeDashes).flatMap((pattern) => scriptsLike(files, cwd, pattern)) };
  }
  if (name === "concurrently") {
    const { operands } = parseOptions(args, "-n --names -c --prefix-colors -p --prefix -s --success -m");
    const callsFor = (run: string) => {
      const pattern = /^(?:npm|pnpm|yarn|bun):(.+)/.exec(run)?.[1];
      return pattern ? scriptsLike(files, cwd, pattern.replace(/:\*$/, ":**")) : callsOf({ run, cwd });
    };
    return { next: operands.flatMap(callsFor) };
  }
  if (name === "node" && args[0] === "--run" && args[1]) return { next: [scriptCall(cwd, args[1], args.slice(3))] };
  if (name === "lerna" && args[0] === "run") {
    const options = parseOptions(args.slice(1), "--scope --ignore --concurrency");
    const filters = [...options.values("--scope"), ...options.values("--ignore").map((glob) => `!${glob}`)];
    return inMembers(files, cwd, filters, options.operands[0] ?? "");
  }
  if (name === "turbo") return followTurbo(args, cwd, files);
  if (name === "poe" || (name === "pdm" && args[0] === "run")) return followPythonTask(name, args, cwd, files);
  return undefined;
}

/** In a pattern, ":" separates as "/" does in a path. Arguments may follow it. */
function scriptsLike(files: ProjectFiles, cwd: string, pattern: string): ProgramCall[] {
  const [glob = "", ...args] = pattern.split(/\s+/).filter((word) => word !== "--");
  const folder = packageAround(files, cwd);
  const names = scriptNames(files, folder).filter((name) =>
    matches(name.replaceAll(":", "/"), glob.replaceAll(":", "/")),
  );
  return (names.length > 0 ? names : [glob]).map((name) => scriptCall(folder, name, args));
}

function followTurbo(args: readonly string[], cwd: string, files: ProjectFiles): Lead {
  const options = parseOptions(args, "--filter -F --concurrency --cache-dir --output-logs --log-order --ui");
  const tasks = options.operands.slice(options.operands[0] === "run" ? 1 : 0, options.beforeDashes);
  const filters = options.values("--filter", "-F");
  const { root } = workspaceOf(files, cwd);
  const turbo = (task: string, chosen = filters) => ({
    argv: ["turbo", "run", task, ...chosen.map((filter) => `--filter=${filter}`)],
    cwd,
  });

  const [task = ""] = tasks;
  if (TURBO_COMMANDS.test(options.operands[0] ?? "")) return {};
  if (tasks.length !== 1) return { next: tasks.map((each) => turbo(each)) };

  const { file = within(root, "turbo.json") } = search(files, [root], ["turbo.json", "turbo.jsonc"]);
  const keys = ["tasks", "pipeline"].map((table) => [table, task]);
  const [, owner, script = task] = /^(.+)#(.+)$/.exec(task) ?? [];
  const alone = owner === "//" || workspaceOf(files, cwd).members.length === 0;
  const lead: Lead = alone
    ? { next: [scriptCall(root, script)] }
    : inMembers(files, cwd, owner ? [owner] : filters, script);

  const dependencies = (lead.members ?? []).map((folder) => `${textAt(manifestOf(files, folder), "name") ?? "*"}^...`);
  const needs = keys
    .flatMap((path) => textsOf(at(readData(files, file), ...path, "dependsOn")))
    .map((need) => (need.startsWith("^") ? turbo(need.slice(1), dependencies) : turbo(need)));
  const parts = keys.map((path) => keyOf(file, path, TURBO_BOOKKEEPING));
  return { ...lead, parts: [...(lead.parts ?? []), ...parts], next: [...needs, ...(lead.next ?? [])] };
}

function followPythonTask(runner: string, args: readonly string[], cwd: string, files: ProjectFiles): Lead {
  const { rest } = leadingOptions(runner === "pdm" ? args.slice(1) : args);
  const [name, ...extra] = rest;
  const { file, folder = cwd } = search(files, upFrom(cwd), ["pyproject.toml"]);
  if (name === undefined) return {};

  const keys = runner === "pdm" ? ["tool", "pdm", "scripts", name] : ["tool", "poe", "tasks", name];
  const parts = file === undefined ? [] : [keyOf(file, keys, ["help"])];
  const task = file === undefined ? undefined : at(readData(files, file), ...keys);
  if (task === undefined) return { parts, env: {}, next: runner === "pdm" ? [{ argv: rest, cwd }] : [] };

  const line = typeof task === "string" ? task : (textAt(task, "shell") ?? textsOf(at(task, "cmd")).join(" "));
  const others = textsOf(Array.isArray(task) ? task : (at(task, "composite") ?? at(task, "sequence")));
  const lines = [
    ...(line ? [[line, ...extra.map(shellQuote)].join(" ")] : []),
    ...others.map((other) => `${runner === "pdm" ? "pdm run" : "poe"} ${other}`),
  ];
  const scripts = runner === "pdm" ? at(readData(files, file ?? ""), "tool", "pdm", "scripts") : undefined;
  const isPlain =
    scripts && typeof task === "string" && !task.includes("{") && !at(scripts, "_") && !at(scripts, `pre_${name}`);
  return {
    task: name,
    parts,
    env: isPlain ? {} : undefined,
    next: lines.flatMap((run) => callsOf({ run, cwd: folder })),
  };
}
