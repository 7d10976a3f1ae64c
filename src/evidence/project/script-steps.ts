/** Reads shell text as it would run here and now. calls.ts lists all that may run; this says what surely does, and how. */
import { posix } from "node:path";
import {
  type AndOr,
  type Command as CommandNode,
  type PipelineNode,
  parse,
  type Redirection,
  type Statement,
} from "unbash";
import { assignmentsOf, branchesOf, changesFolder, statementsOf, wordsOf } from "../../shell/syntax.ts";
import { isKnown, UNKNOWN } from "../../shell/words.ts";
import { orUndefined } from "../../text/errors.ts";
import type { ProjectFiles } from "../../tree/content.ts";
import type { Variables } from "./calls.ts";
import { type Command, exists, locate, ROOT } from "./files.ts";
import { argumentsOf, textOf, type WordScope } from "./script-words.ts";

export interface ScriptStep {
  /** A word that only the running shell could tell is not `isKnown`. */
  readonly argv: readonly string[];
  readonly cwd: string;
  /** Its variables, where they differ from this process's. */
  readonly env: Variables;
  /** Whether it runs just so whenever the steps before it pass. */
  readonly isSure: boolean;
  /** Whether the script can pass though it fails. */
  readonly mayFail: boolean;
  /** Whether its output goes to a file that is no log. */
  readonly writesFile?: boolean;
}

export interface ScriptStart {
  readonly env: Variables;
  readonly args: readonly string[];
  /** Which of `e` and `pipefail` are set from the start. */
  readonly options: readonly string[];
  /** Whether a sandbox, or a launcher such as `dotenv`, may have changed the variables. */
  readonly hasHiddenVariables?: boolean;
}

interface Shell extends WordScope {
  cwd: string;
  /** Set once it is not known where, or whether, the script goes on. */
  isLost: boolean;
  readonly variables: Map<string, string>;
  readonly exported: Set<string>;
  readonly options: Set<string>;
  readonly steps: ScriptStep[];
}

/** Where a command stands: under a condition or not, and whether its exit code matters. */
type Position = Pick<ScriptStep, "isSure" | "mayFail" | "writesFile">;

const UNSURE: Position = { isSure: false, mayFail: true };
const DECLARES = /^(export|declare|readonly|local)$/;
const NOT_FOLLOWED = /^(\.|source|eval|shift|read|ulimit|umask)( |$)|^exit( 0)?$/;
const LOG = /^\/dev\/|cover|\.log$/;
const ACTIVATES = /^(.*)\/bin\/activate$/;

export function readScript(
  { run, cwd, mayFail = false }: Command,
  start: ScriptStart,
  files: ProjectFiles,
): ScriptStep[] {
  const shell: Shell = {
    cwd,
    files,
    args: start.args,
    hasHiddenVariables: start.hasHiddenVariables ?? false,
    isLost: false,
    variables: new Map(Object.entries(start.env)),
    exported: new Set(Object.keys(start.env)),
    options: new Set([...start.options, ...(/^#!.* -\w*e/.test(run) ? ["e"] : [])]),
    steps: [],
  };
  const read = () => {
    walkList(statementsOf(parse(run)), shell, { isSure: true, mayFail });
    return shell.steps;
  };
  return orUndefined(read) ?? [{ argv: [UNKNOWN], cwd, env: {}, isSure: false, mayFail }];
}

function walkList(statements: readonly Statement[], shell: Shell, position: Position): void {
  const { isSure, mayFail } = position;
  for (const [index, { command, background }] of statements.entries()) {
    const decides = index === statements.length - 1 || shell.options.has("e");
    walk(command, shell, { ...position, isSure: isSure && !background, mayFail: mayFail || !decides });
  }
}

function walk(node: PipelineNode | AndOr, shell: Shell, position: Position): void {
  switch (node.type) {
    case "Command":
      walkCommand(node, shell, position);
      break;
    case "AndOr":
      walkAndOr(node, shell, position);
      break;
    case "Pipeline":
      for (const each of node.commands) {
        const decides = each === node.commands.at(-1) || shell.options.has("pipefail");
        const isNegated = node.prefixes.some(({ type }) => type === "Negation");
        walk(each, shell, { ...position, mayFail: position.mayFail || isNegated || !decides });
      }
      break;
    case "Redirected":
      walk(node.command, shell, { ...position, writesFile: position.writesFile || node.redirects.some(writesFile) });
      break;
    case "BraceGroup":
      walkList(node.body.commands, shell, position);
      break;
    case "Subshell":
      walkList(node.body.commands, copyOf(shell), position);
      break;
    case "If":
    case "While": {
      const taken = node.type === "If" ? branchTaken(node, shell) : undefined;
      if (taken) walkList(taken, shell, position);
      else for (const branch of branchesOf(node)) walkList(branch.commands, shell, UNSURE);
      break;
    }
    case "Case":
      for (const { body } of node.items) walkList(body.commands, shell, UNSURE);
      break;
    case "TestCommand":
    case "ArithmeticCommand":
      shell.steps.push({ argv: ["test"], cwd: shell.cwd, env: {}, isSure: false, mayFail: position.mayFail });
      break;
    default:
      if (node.type === "For") shell.variables.set(node.name.value, UNKNOWN);
      if (node.body.type === "CompoundList") walkList(node.body.commands, shell, UNSURE);
      else walk(node.body, shell, UNSURE);
  }
}

/** A shell whose changes do not reach this one, but whose steps do. */
function copyOf(shell: Shell): Shell {
  const { variables, exported, options } = shell;
  return { ...shell, variables: new Map(variables), exported: new Set(exported), options: new Set(options) };
}

function branchTaken(node: Extract<PipelineNode, { type: "If" }>, shell: Shell): readonly Statement[] | undefined {
  const isMet = node.elif.length === 0 ? meets(node.clause.commands, shell) : undefined;
  return isMet === undefined ? undefined : ((isMet ? node.then : node.else)?.commands ?? []);
}

function walkAndOr({ commands, operators }: AndOr, shell: Shell, position: Position): void {
  const { isSure, mayFail } = position;
  const last = commands.at(-1);
  const endsInExit =
    last?.type === "Command" &&
    /^exit( [1-9$].*)?$/.test(
      wordsOf(last)
        .map(({ text }) => text)
        .join(" "),
    );
  const givesUp = endsInExit && operators.indexOf("||") === operators.length - 1;
  const forgives = operators.includes("||") && !givesUp;

  let isReached = isSure;
  for (const [index, each] of (givesUp ? commands.slice(0, -1) : commands).entries()) {
    walk(each, shell, { ...position, isSure: isReached, mayFail: forgives || (mayFail && !givesUp) });
    // What follows a test is under a condition.
    const isTest =
      each.type === "TestCommand" || (each.type === "Command" && /^(\[|test)$/.test(each.name?.text ?? ""));
    if (isTest || operators[index] === "||") isReached = false;
  }
}

/** Whether a condition holds, if it only asks whether a text is empty or a file is there. */
function meets(clause: readonly Statement[], shell: Shell): boolean | undefined {
  const command = clause.length === 1 ? clause[0]?.command : undefined;
  const argv = command?.type === "Command" ? wordsOf(command).flatMap((word) => argumentsOf(word, shell)) : [];
  const [name, operator = "", operand = "", ...rest] = argv.filter((word) => word !== "]");
  if ((name !== "[" && name !== "test") || rest.length > 0 || !isKnown(operand)) return undefined;
  if (operator === "-z") return operand === "";
  if (operator === "-n" && argv.includes(operand)) return operand !== "";

  const path = /^-[def]$/.test(operator) ? locate(shell.cwd, operand) : undefined;
  return path ? exists(shell.files, path) : undefined;
}

function walkCommand(node: CommandNode, shell: Shell, position: Position): void {
  const argv = wordsOf(node).flatMap((word) => argumentsOf(word, shell));
  const [name = "", ...args] = argv;
  const lasts = argv.length === 0 || DECLARES.test(name);
  const own = lasts ? shell : copyOf(shell);

  const exports = !lasts || name === "export" || args.includes("-x") || shell.options.has("a");
  for (const { name: variable, value, append } of assignmentsOf(node)) {
    const isPlain = position.isSure && value.type === "Word" && !append;
    own.variables.set(variable, isPlain ? textOf(value, own) : UNKNOWN);
    if (exports || variable in process.env) own.exported.add(variable);
  }
  if (changeShell(argv, shell, position) || lasts) return;

  const env = Object.fromEntries([...own.variables].filter(([variable]) => own.exported.has(variable)));
  shell.steps.push({
    argv,
    cwd: shell.cwd,
    env,
    isSure: position.isSure && !shell.isLost && [...argv, ...Object.values(env)].every(isKnown),
    mayFail: position.mayFail,
    writesFile: position.writesFile || node.redirects.some(writesFile),
  });
}

/** Does what a command does to the shell itself. False for any other command. */
function changeShell([name = "", ...args]: readonly string[], shell: Shell, { isSure }: Position): boolean {
  const environment = /^(\.|source)$/.test(name) ? ACTIVATES.exec(args[0] ?? "")?.[1] : undefined;
  if (environment !== undefined) {
    const folder = posix.resolve(ROOT, shell.cwd, environment);
    shell.variables.set("PATH", `${folder}/bin:${shell.variables.get("PATH") ?? process.env.PATH}`);
    shell.variables.set("VIRTUAL_ENV", folder);
    shell.exported.add("PATH").add("VIRTUAL_ENV");
    shell.isLost ||= !isSure;
  } else if (name === "export") {
    for (const variable of args) shell.exported.add(variable);
    shell.isLost ||= !args.every(isKnown);
  } else if (name === "unset") {
    shell.isLost ||= args.some((variable) => variable in process.env || shell.variables.has(variable));
  } else if (name === "set") {
    setOptions(args, shell);
  } else if (changesFolder(name)) {
    const [target = "-", ...rest] = args;
    const folder = name === "cd" && target !== "-" && rest.length === 0 ? locate(shell.cwd, target) : undefined;
    shell.cwd = folder ?? shell.cwd;
    shell.isLost ||= folder === undefined || !isSure;
  } else if (NOT_FOLLOWED.test([name, ...args].join(" "))) {
    shell.isLost = true;
  } else {
    return false;
  }
  return true;
}

function writesFile(redirect: Redirection): boolean {
  return redirect.type === "Redirect" && />(?!&)/.test(redirect.operator) && !LOG.test(redirect.target?.value ?? "");
}

function setOptions(args: readonly string[], shell: Shell): void {
  const letters = { errexit: "e", allexport: "a" };
  let isOn = true;
  for (const arg of args) {
    const isLetters = /^[-+]\w/.test(arg);
    if (isLetters) isOn = arg.startsWith("-");
    if (arg === "--") shell.isLost = true;

    const names = isLetters ? [...arg.slice(1)] : [Object.entries(letters).find(([name]) => name === arg)?.[1] ?? arg];
    for (const name of names) {
      if (isOn) shell.options.add(name);
      else shell.options.delete(name);
    }
  }
}
