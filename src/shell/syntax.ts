/**
 * What every walk of a parsed command line needs. There are four, and they differ in what they do when in doubt:
 * parse.ts gives up to `opaque`, runs.ts distrusts the exit code, evidence/project/calls.ts assumes that it runs, and
 * script-steps.ts beside it marks the step as not sure.
 */
import type { Command, ParsedScript, PipelineNode, Statement, Word } from "unbash";
import { expandText, isKnown, type ShellScope } from "./words.ts";

export type StatementList = { readonly commands: readonly Statement[] };

/** Throws if the script has a syntax error. */
export function statementsOf(script: ParsedScript | undefined): readonly Statement[] {
  if (!script || script.errors?.length) throw new Error("not valid shell");
  return script.commands;
}

/** A command's name and arguments, not yet expanded. */
export function wordsOf({ name, args }: Command): Word[] {
  return [...(name ? [name] : []), ...args].filter((item) => item.type === "Word");
}

/** Those before the command's name, and those that `export` and its like take. */
export function assignmentsOf({ prefix, args }: Command) {
  return [...prefix, ...args].filter((item) => item.type === "Assignment");
}

/** The conditions and bodies of an `if` or a `while`, in the order in which they are written. */
export function branchesOf(node: Extract<PipelineNode, { type: "If" | "While" }>): StatementList[] {
  if (node.type === "While") return [node.clause, node.body];

  const elifs = node.elif.flatMap((elif) => [elif.clause, elif.then]);
  return [node.clause, node.then, ...elifs, ...(node.else ? [node.else] : [])];
}

export function changesFolder(program: string): boolean {
  return program === "cd" || program === "pushd" || program === "popd";
}

/** The right side of an assignment, where nothing is split or matched against files. */
export function assignedText(value: Word, scope: ShellScope): string {
  return value.parts ? expandText(value.parts, scope) : value.value;
}

/** A value that is not known makes the variable unknown. */
export function setVariable(name: string, value: string | undefined, { variables }: ShellScope): void {
  if (value !== undefined && isKnown(value)) variables.set(name, value);
  else variables.delete(name);
}
