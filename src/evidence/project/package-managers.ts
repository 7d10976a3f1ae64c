import { parseOptions } from "../../shell/options.ts";
import { shellQuote } from "../../shell/quote.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import { within } from "../../tree/paths.ts";
import { callsOf, type Lead, leadingOptions, type ProgramCall } from "./calls.ts";
import { locate, unique } from "./files.ts";
import { packageAround, scriptOf, scriptPart, selectMembers, workspaceOf } from "./packages.ts";
import { keyOf, type Part } from "./parts.ts";

const FOLDER_OPTIONS = "--prefix -C --dir --cwd";
const VALUED = `${FOLDER_OPTIONS} --filter -F --workspace --loglevel --reporter --workspace-concurrency --package`;
const FOREACH_VALUED = "--include --exclude --from -j --jobs";
const SETTINGS = ["script-shell", "ignore-scripts", "node-options"];

/** Commands of the managers themselves, which no script of that name replaces. */
const BUILT_IN = /^(install|i|ci|add|remove|up|update|upgrade|publish|pack|audit|link|config|set|version|npm|dedupe)$/;

/** The one spelling of a script's run, whichever manager starts it. */
export function scriptCall(cwd: string, name: string, args: readonly string[] = []): ProgramCall {
  return { argv: ["npm", "run", name, ...(args.length > 0 ? ["--", ...args] : [])], cwd };
}

export function followManager(call: ProgramCall, files: ProjectFiles): Lead | undefined {
  const [manager = "", ...args] = call.argv;
  if (!/^(npm|pnpm|yarn|bun)$/.test(manager)) return undefined;
  if (manager === "yarn" && /^workspaces?$/.test(args[0] ?? "")) return followYarnWorkspaces(call, files);

  const { verb, words, options } = readArguments(manager, args);
  const cwd = locate(call.cwd, options.values(...FOLDER_OPTIONS.split(" "))[0] ?? ".");
  if (cwd === undefined) return {};

  const [name, ...rest] = verb === "run" || verb === "exec" ? words : [verb, ...words];
  const bunItself = manager === "bun" && /^(test|build)$/.test(verb);
  if (!name || bunItself || (verb !== "run" && BUILT_IN.test(name))) return {};
  if (manager === "npm" && !/^(run|exec|test|start)$/.test(verb)) return {};

  const filters = options.values("--filter", "-F", "--workspace", "-w");
  if (filters.length > 0 || options.has("--workspaces", "-r", "--recursive")) {
    const executes = (folder: string) => ({ argv: words, cwd: folder });
    if (verb === "exec") return { next: selectMembers(files, cwd, filters).map(executes) };
    return inMembers(files, cwd, filters, name, rest);
  }
  if (verb === "exec") return { next: [{ argv: words, cwd }] };

  const atRoot = manager === "pnpm" && options.has("-w", "--workspace-root");
  const folder = atRoot ? workspaceOf(files, cwd).root : packageAround(files, cwd);
  if (manager !== "npm" && scriptOf(files, folder, name) === undefined) {
    const argv = manager === "bun" && /\.[cm]?[jt]s$/.test(name) ? ["node", name, ...rest] : [name, ...rest];
    return { parts: [scriptPart(folder, name)], next: [{ argv, cwd }] };
  }

  const plain = scriptCall(folder, name, rest);
  const isPlain = call.cwd === folder && plain.argv.join("\0") === call.argv.join("\0");
  return isPlain ? runScript(files, folder, name, rest) : { next: [plain] };
}

/** npm takes its options from anywhere before `--`; the others leave what follows the script's name to it. */
function readArguments(manager: string, args: readonly string[]) {
  const verbOf = (word = "") => (word === "run-script" ? "run" : /^(t|tst)$/.test(word) ? "test" : word);
  if (manager === "npm") {
    const spelt = args.map((arg) => (/^--?ws$/.test(arg) ? "--workspaces" : arg));
    const options = parseOptions(spelt, `${VALUED} -w`);
    return { verb: verbOf(options.operands[0]), words: options.operands.slice(1), options };
  }

  const first = leadingOptions(args, VALUED);
  const verb = verbOf(first.rest[0]);
  const after = first.rest.slice(1);
  const second = /^(run|exec)$/.test(verb) ? leadingOptions(after, VALUED) : { options: [], rest: after };
  const words = second.rest.filter((word) => word !== "--");
  return { verb, words, options: parseOptions([...first.options, ...second.options], VALUED) };
}

function followYarnWorkspaces({ argv, cwd }: ProgramCall, files: ProjectFiles): Lead {
  const [, verb, which = "", ...args] = argv;
  const { options, rest } = leadingOptions(args, FOREACH_VALUED);
  const given = parseOptions(options, FOREACH_VALUED);
  const [name, ...extra] = rest[0] === "run" ? rest.slice(1) : rest;

  const chosen = [...given.values("--include", "--from"), ...given.values("--exclude").map((glob) => `!${glob}`)];
  return name === undefined ? {} : inMembers(files, cwd, verb === "workspace" ? [which] : chosen, name, extra);
}

/** Runs a script in each chosen workspace package that has it. */
export function inMembers(
  files: ProjectFiles,
  cwd: string,
  filters: readonly string[],
  name: string,
  args: readonly string[] = [],
): Lead {
  const members = selectMembers(files, cwd, filters).filter((folder) => scriptOf(files, folder, name) !== undefined);
  const { file } = workspaceOf(files, cwd);
  const membership = (folder: string): Part => ({
    file,
    name: `workspace "${folder}"`,
    read: (state) => (selectMembers(state, cwd, filters).includes(folder) ? folder : undefined),
    meaning: (text) => text,
    onlyLoss: true,
  });
  return { members, parts: members.map(membership), next: members.map((folder) => scriptCall(folder, name, args)) };
}

function runScript(files: ProjectFiles, folder: string, name: string, args: readonly string[]): Lead {
  const names = [`pre${name}`, name, `post${name}`];
  const next = names.flatMap((each) => {
    const script = scriptOf(files, folder, each);
    return script
      ? callsOf({ run: [script, ...(each === name ? args.map(shellQuote) : [])].join(" "), cwd: folder })
      : [];
  });

  const { root } = workspaceOf(files, folder);
  const settings = unique([folder, root]).flatMap((each) =>
    SETTINGS.map((key) => keyOf(within(each, ".npmrc"), [key])),
  );
  const shell = keyOf(within(root, "pnpm-workspace.yaml"), ["scriptShell"]);
  return { task: name, next, parts: [...names.map((each) => scriptPart(folder, each)), ...settings, shell] };
}
