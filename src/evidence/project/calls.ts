import { type AndOr, type Command as CommandNode, type PipelineNode, parse, type Statement } from "unbash";
import { assignedText, assignmentsOf, branchesOf, changesFolder, setVariable, wordsOf } from "../../shell/syntax.ts";
import { asWritten, expand, type ShellScope, substitutions } from "../../shell/words.ts";
import { folderOf } from "../../tree/paths.ts";
import { type Command, locate, ROOT } from "./files.ts";
import type { Part } from "./parts.ts";

/** One program that is started. What only the running shell could expand is left as written. */
export interface ProgramCall {
  readonly argv: readonly string[];
  readonly cwd: string;
  /** Where it stands in the text that it was read from. */
  readonly span?: readonly [start: number, end: number];
  /** That text, which the calls in it share. */
  readonly source?: Command;
}

export type Variables = Readonly<Record<string, string>>;

/** The value of a variable that a program is started without, though this process may have it. */
export const UNSET = "\x02";

/** What a call leads to. */
export interface Lead {
  readonly next?: readonly ProgramCall[];
  readonly parts?: readonly Part[];
  /** Files that could hold more parts. */
  readonly places?: readonly string[];
  /** The name of the task or script file that it runs. */
  readonly task?: string;
  /** The folders of the workspace packages that it fans out to. */
  readonly members?: readonly string[];
  /** Whether its task is declared to ask a question or keep running. */
  readonly attended?: boolean;
  /** The variables that a task runner gives its task. Undefined unless they, and its commands, are known exactly. */
  readonly env?: Variables;
}

const OWN_FOLDER =
  /\$\(dirname (-- )?"?\$(0|\{0\}|\{?BASH_SOURCE(\[0\])?(:-\$0)?\}?)"?\)|\$\{(0|BASH_SOURCE(\[0\])?)%\/\*\}/g;
const RESOLVED_FOLDER = /\$\( ?(?:cd|realpath) (?:-- )?"?([^\s"()]+)"?(?:\/(\.\.))?[^()\n]{0,40}\)/g;

/** The calls of a script file, which may find its way by its own path. */
export function callsOfScript(file: string, { run, cwd }: Command): ProgramCall[] {
  const located = run
    .replace(OWN_FOLDER, () => `${ROOT}/${folderOf(file)}`)
    .replace(RESOLVED_FOLDER, (_, folder, up = "") => `${folder}/${up}`);
  return callsOf({ run: located, cwd });
}

/** Every call that a command line may make inside the project, on any branch. Never throws. */
export function callsOf(source: Command): ProgramCall[] {
  const { run, cwd } = source;
  const calls: ProgramCall[] = [];
  const surroundings = { home: "~", list: () => undefined, typeOf: () => undefined, ownerOf: () => ROOT };
  try {
    walkList(parse(run).commands, { cwd: `${ROOT}/${cwd}`, pushed: [], variables: new Map(), surroundings }, calls);
  } catch {
    // Nested too deeply to parse: the calls so far are still true.
  }
  return calls.map((call) => ({ ...call, source }));
}

function walkList(statements: readonly Statement[], scope: ShellScope, calls: ProgramCall[]): void {
  for (const { command } of statements) walk(command, scope, calls);
}

function walk(node: PipelineNode | AndOr, scope: ShellScope, calls: ProgramCall[]): void {
  switch (node.type) {
    case "Command":
      walkCommand(node, scope, calls);
      break;
    case "AndOr":
    case "Pipeline":
      for (const each of node.commands) walk(each, scope, calls);
      break;
    case "Redirected":
      walk(node.command, scope, calls);
      break;
    case "Subshell":
      walkList(node.body.commands, { ...scope }, calls);
      break;
    case "Case":
      for (const { body } of node.items) walkList(body.commands, scope, calls);
      break;
    case "If":
    case "While":
      for (const branch of branchesOf(node)) walkList(branch.commands, scope, calls);
      break;
    case "TestCommand":
    case "ArithmeticCommand":
      break;
    default:
      if (node.body.type === "CompoundList") walkList(node.body.commands, scope, calls);
      else walk(node.body, { ...scope }, calls);
  }
}

function walkCommand(node: CommandNode, scope: ShellScope, calls: ProgramCall[]): void {
  const words = wordsOf(node);
  const values = assignmentsOf(node).flatMap(({ name, value }) => (value.type === "Word" ? [{ name, value }] : []));

  for (const word of [...words, ...values.map(({ value }) => value)]) {
    for (const script of substitutions(word.parts)) walkList(script?.commands ?? [], { ...scope }, calls);
  }
  for (const { name, value } of values) setVariable(name, assignedText(value, scope), scope);

  const argv = words.flatMap((word) => expand(word, scope)).map(asWritten);
  const cwd = locate("", scope.cwd ?? "/");
  if (changesFolder(argv[0] ?? "")) changeFolder(argv, scope);
  else if (argv.length > 0 && cwd !== undefined) calls.push({ argv, cwd, span: [node.pos, node.end] });
}

/** A folder that only the running shell knows is taken to be the present one, so that what follows is still seen. */
function changeFolder([name, ...args]: readonly string[], scope: ShellScope): void {
  const { cwd = ROOT, pushed, previous } = scope;
  const target = args.findLast((arg) => !/^-./.test(arg)) ?? ".";
  scope.previous = cwd;
  scope.pushed = name === "pushd" ? [...pushed, cwd] : name === "popd" ? pushed.slice(0, -1) : pushed;

  if (name === "popd") scope.cwd = pushed.at(-1) ?? cwd;
  else if (target === "-") scope.cwd = previous ?? cwd;
  else if (!/[$`]|\{\{/.test(target)) scope.cwd = target.startsWith("/") ? target : `${cwd}/${target}`;
}

/** Splits arguments at the first operand. `valued` lists, with spaces between, the options that take a value. */
export function leadingOptions(args: readonly string[], valued = "") {
  const takesValue = valued.split(" ");
  let index = 0;
  while (args[index]?.startsWith("-") && args[index] !== "--") index += takesValue.includes(args[index] ?? "") ? 2 : 1;
  return { options: args.slice(0, index), rest: args.slice(args[index] === "--" ? index + 1 : index) };
}
