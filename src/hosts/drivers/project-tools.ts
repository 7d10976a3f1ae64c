/** Which tools a project has, and the ways to start each. */
import { join } from "node:path";
import { callsOf } from "../../evidence/project/calls.ts";
import { exists } from "../../evidence/project/files.ts";
import { launched } from "../../evidence/project/launchers.ts";
import { programFileOf } from "../../evidence/project/steps.ts";
import { type TracedCall, trace } from "../../evidence/project/trace.ts";
import { isTestRun } from "../../shell/test-runners.ts";
import { orUndefined } from "../../text/errors.ts";
import { filesOnDisk, type ProjectFiles } from "../../tree/content.ts";
import { fieldsAt, isFields, parseJson } from "../payload.ts";
import type { Assignment } from "./driver.ts";
import { KNOWN_TOOLS, type KnownTool } from "./known-tools.ts";
import type { PermittedTool } from "./tool-calls.ts";

interface Project {
  readonly files: ProjectFiles;
  /** All the calls that the checks lead to. */
  readonly steps: readonly TracedCall[];
}

/**
 * A tool loads the project's code and settings, which a writer can change. So an agent gets tools beyond those in the
 * checks' own commands only if a check runs such code already.
 */
export function projectToolsFor({ commands, worktree, access }: Assignment): PermittedTool[] {
  const files = filesOnDisk(worktree.root);
  const steps = commands.flatMap((run) => orUndefined(() => trace({ run, cwd: "" }, files).steps) ?? []);
  const project = { files, steps };
  const runsCode = steps.some((step) => step.task !== undefined || programFileOf(step) || isTestRun(step.argv));

  const tools = KNOWN_TOOLS.map((tool): PermittedTool => {
    const { options, writing = "", checkOnly } = tool;
    const starts = [...new Set([...startsInChecks(tool, commands), ...(runsCode ? usualStarts(tool, project) : [])])];
    return access === "write" ? { starts, options: `${options} ${writing}` } : { starts, options, required: checkOnly };
  });
  if (runsCode && access === "write") tools.push({ starts: scriptStarts(files), options: "-- --fix --write --check" });
  return tools.filter(({ starts }) => starts.length > 0);
}

const programOf = ({ command }: KnownTool) => command.replace(/ .*/, "");

/** As a check starts it, with its variables and its launcher. */
function startsInChecks(tool: KnownTool, commands: readonly string[]): string[] {
  const program = programOf(tool);
  const launcher = new RegExp(`^([\\w ./=:@+-]*?[ /]|)${program}(?= |$)`);
  return commands.flatMap((run) =>
    callsOf({ run, cwd: "" }).flatMap((call) => {
      const before = launcher.exec(run.slice(...(call.span ?? [0, 0])))?.[1];
      const isUsed = isCallOf(tool, launched(call).argv) && before !== undefined && !before.includes("xargs");
      return isUsed ? [`${before}${tool.command}`] : [];
    }),
  );
}

/** For a program that does much else, such as Node, the words after it count too. */
function isCallOf(tool: KnownTool, argv: readonly string[]): boolean {
  const words = typeof tool.from === "string" ? [programOf(tool)] : tool.command.split(" ");
  return argv[0] === words[0] && words.every((word) => argv.includes(word));
}

function usualStarts(tool: KnownTool, project: Project): string[] {
  return launchersOf(tool, project).map((launcher) => `${launcher}${tool.command}`);
}

function launchersOf(tool: KnownTool, { files, steps }: Project): string[] {
  const { from } = tool;
  const program = programOf(tool);
  const uses = steps.filter(({ argv }) => isCallOf(tool, argv));
  if (from === "node") return nodeLaunchers(program, files, uses);
  if (program === "unittest") return uses.length > 0 ? pythonLaunchers(files).filter((each) => / -m $/.test(each)) : [];
  if (from === "python") return uses.length > 0 || isNamedByPython(program, files) ? pythonLaunchers(files) : [];

  if (uses.length === 0 && !(from && exists(files, from.file))) return [];
  return /^r(spec|ubocop)$/.test(program) ? ["", "bundle exec "] : [""];
}

const MANAGERS = { "pnpm-lock.yaml": "pnpm", "yarn.lock": "yarn", "bun.lock": "bun", "bun.lockb": "bun" };
const managerOf = (files: ProjectFiles) => Object.entries(MANAGERS).find(([lock]) => exists(files, lock))?.[1] ?? "npm";

/** `npx` fetches a program that is not installed, and the packages with these names are not the ones that have them. */
const NAMED_OTHERWISE = /^(tsc|tsgo|biome)$/;

function nodeLaunchers(program: string, files: ProjectFiles, uses: readonly TracedCall[]): string[] {
  const isIn = (folder: string) => files.list(join(folder, "node_modules/.bin")).includes(program);
  const isInstalled = isIn("") || (!NAMED_OTHERWISE.test(program) && uses.some(({ cwd }) => isIn(cwd)));
  const manager = managerOf(files);
  const managed = manager !== "npm" && (isInstalled || uses.length > 0);
  return [
    ...(isInstalled ? ["npx ", "node_modules/.bin/", "./node_modules/.bin/"] : []),
    ...(managed ? [`${manager} `, manager === "bun" ? "bun run " : `${manager} exec `] : []),
  ];
}

const ENVIRONMENTS = [".venv", "venv"];
const PYTHON_MANAGERS = { "uv.lock": "uv", "poetry.lock": "poetry", "pdm.lock": "pdm", "Pipfile.lock": "pipenv" };
const PYTHON_SETTINGS =
  /^(pyproject\.toml|setup\.cfg|tox\.ini|Pipfile|.*requirements.*\.txt|\.pre-commit-config\.yaml)$/;

function pythonLaunchers(files: ProjectFiles): string[] {
  const environments = ENVIRONMENTS.filter((folder) => files.list(folder).includes("bin"));
  const managers = Object.entries(PYTHON_MANAGERS).filter(([lock]) => exists(files, lock));
  const places = ["", ...environments.map((folder) => `${folder}/bin/`), ...managers.map(([, name]) => `${name} run `)];
  return [...places.flatMap((place) => [place, `${place}python -m `]), "python3 -m "];
}

function isNamedByPython(program: string, files: ProjectFiles): boolean {
  const word = new RegExp(`\\b${program}\\b`);
  const isNamedIn = (name: string) => PYTHON_SETTINGS.test(name) && word.test(files.read(name) ?? "");
  const isOwnSettings = (name: string) =>
    new RegExp(`^\\.?${program}(\\.(ini|toml|cfg)|rc|config\\.json|)$`).test(name);
  const isInstalled = ENVIRONMENTS.some((folder) => files.list(`${folder}/bin`).includes(program));
  return isInstalled || files.list("").some((name) => isNamedIn(name) || isOwnSettings(name));
}

const TOOL_SCRIPT = /^(format|fmt|lint|typecheck|type-check|check-types|types)(:(fix|check|write))?$/;

/** The package's own scripts that format, lint or check types. Any of them may change files. */
function scriptStarts(files: ProjectFiles): string[] {
  const manifest = parseJson(files.read("package.json") ?? "");
  const names = isFields(manifest) ? Object.keys(fieldsAt(manifest, "scripts")) : [];
  const manager = managerOf(files);
  const runs = manager === "npm" ? ["npm run"] : [`${manager} run`, manager];
  return names.filter((name) => TOOL_SCRIPT.test(name)).flatMap((name) => runs.map((run) => `${run} ${name}`));
}
