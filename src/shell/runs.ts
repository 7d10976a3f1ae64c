import { type AndOr, type Command, type PipelineNode, parse, type Redirection, type Statement } from "unbash";
import { changeFolder } from "./folders.ts";
import { UNKNOWN_STREAM } from "./program.ts";
import { scriptOf, unwrap } from "./programs.ts";
import { readRedirects } from "./redirects.ts";
import { assignmentsOf, branchesOf, changesFolder, type StatementList, statementsOf, wordsOf } from "./syntax.ts";
import { asWritten, expand, type ShellScope, type ShellSurroundings } from "./words.ts";

/** Why a command line's exit code says nothing about one of its commands. */
export type Masking = "piped" | "or" | "background" | "followed" | "conditional";

/** One program that a command line starts. */
export interface ProgramRun {
  /** Without `env`, `timeout` and the like. Patterns and unknown expansions are as they were written. */
  readonly argv: readonly string[];
  readonly cwd: string | undefined;
  /** `NAME=value` for each variable that the line sets before it. */
  readonly variables: readonly string[];
  /** If there is none, the line exits with 0 only if this ran and exited with 0. */
  readonly masking?: Masking;
  /** Whether what it prints goes to a file. */
  readonly isRedirected?: boolean;
}

interface Walk {
  readonly scope: ShellScope;
  readonly runs: ProgramRun[];
  readonly exported: string[];
  /** Whether an earlier command may have ended the shell, or changed what a name or an exit means. */
  diverted: boolean;
}

const DIVERTS = /^(exit|exec|return|trap|alias|eval)$/;

/** The programs that a command line starts, in order. Empty if it is not valid shell. */
export function runsIn(source: string, cwd: string, surroundings: ShellSurroundings): ProgramRun[] {
  const variables = new Map([["HOME", surroundings.home]]);
  const scope = { cwd, pushed: [], variables, surroundings };
  const walk: Walk = { scope, runs: [], exported: [], diverted: false };
  try {
    walkScript(source, walk, undefined);
    return walk.runs;
  } catch {
    return [];
  }
}

function walkScript(source: string, walk: Walk, masking: Masking | undefined): void {
  walkList(statementsOf(parse(source)), walk, masking);
}

function walkList(statements: readonly Statement[], walk: Walk, masking: Masking | undefined): void {
  statements.forEach(({ command, background }, index) => {
    if (background) walkNode(command, subshell(walk), "background");
    else walkNode(command, walk, masking ?? (index < statements.length - 1 ? "followed" : undefined));
  });
}

function subshell(walk: Walk): Walk {
  return { ...walk, scope: { ...walk.scope }, exported: [...walk.exported] };
}

function walkNode(node: PipelineNode | AndOr, walk: Walk, masking: Masking | undefined): void {
  switch (node.type) {
    case "Command":
      walkCommand(node, walk, masking);
      break;
    case "AndOr":
      walkChain(node, walk, masking);
      break;
    case "Pipeline": {
      const negated = node.prefixes.some(({ type }) => type !== "Time");
      for (const command of node.commands) {
        if (node.commands.length > 1) walkNode(command, subshell(walk), "piped");
        else walkNode(command, walk, negated ? "conditional" : masking);
      }
      break;
    }
    case "Subshell":
      walkList(node.body.commands, subshell(walk), masking);
      break;
    case "BraceGroup":
      walkList(node.body.commands, walk, masking);
      break;
    case "Redirected": {
      const first = walk.runs.length;
      const isRedirected = sendsToFile(node.redirects, walk.scope);
      walkNode(node.command, walk, masking);
      if (isRedirected) walk.runs.push(...walk.runs.splice(first).map((run) => ({ ...run, isRedirected })));
      break;
    }
    case "If":
    case "While":
      walkBranches(branchesOf(node), walk);
      break;
    case "For":
      walkBranches([node.body], walk);
      break;
    case "TestCommand":
    case "ArithmeticCommand":
      walk.runs.push({ argv: ["test"], cwd: walk.scope.cwd, variables: [], masking });
      break;
    default:
      walk.diverted = true;
  }
}

function walkChain({ commands, operators }: AndOr, walk: Walk, masking: Masking | undefined): void {
  let certain = walk.scope.cwd;
  commands.forEach((command, index) => {
    walkNode(command, walk, operators.slice(Math.max(0, index - 1)).includes("||") ? "or" : masking);
    if (index === 0) certain = walk.scope.cwd;
  });
  // What follows the chain runs even if a later `cd` in it did not.
  if (masking && walk.scope.cwd !== certain) walk.scope.cwd = undefined;
}

function walkBranches(lists: readonly StatementList[], walk: Walk): void {
  const { cwd } = walk.scope;
  for (const list of lists) walkList(list.commands, walk, "conditional");
  if (walk.scope.cwd !== cwd) walk.scope.cwd = undefined;
}

function walkCommand(node: Command, walk: Walk, masking: Masking | undefined): void {
  const { scope } = walk;
  const words = wordsOf(node).flatMap((word) => expand(word, scope));
  const argv = unwrap(words);
  const [name = "export", ...args] = argv;
  const variables = [
    ...assignmentsOf(node).map(({ text }) => text),
    ...words
      .slice(0, words.length - argv.length)
      .flatMap((word, index) => (words[index - 1] === "-u" ? `${word}=` : /^\w+=/.test(word) ? word : [])),
  ].map((variable) => variable.replace(/["']/g, ""));

  const script = scriptOf(name, args, UNKNOWN_STREAM);
  // An `export` with any other word, as in `export $(cat .env)`, sets what cannot be read here, and is listed as a run.
  if (name === "export" && args.length === 0) walk.exported.push(...variables);
  else if (changesFolder(name)) {
    changeFolder(name, args, scope);
    if (masking === "or" && scope.surroundings.typeOf(scope.cwd ?? "") === undefined) scope.cwd = undefined;
  } else if (script !== undefined)
    walkScript(script, { ...subshell(walk), exported: [...walk.exported, ...variables] }, masking);
  else {
    walk.runs.push({
      argv: argv.map(asWritten),
      cwd: scope.cwd,
      variables: [...walk.exported, ...variables],
      masking: masking ?? (walk.diverted ? "conditional" : undefined),
      isRedirected: sendsToFile(node.redirects, scope),
    });
    // Neither `|| exit 1` nor `exec 2>&1` can turn a failure into a pass.
    walk.diverted ||= DIVERTS.test(name) && !/^(exit [1-9]\d?|exec)$/.test(argv.join(" "));
  }
}

function sendsToFile(redirects: readonly Redirection[], scope: ShellScope): boolean {
  return readRedirects(redirects, scope).targets.some(({ path }) => !path?.startsWith("/dev/"));
}
