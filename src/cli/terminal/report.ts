import type { Command } from "commander";
import { plain } from "../../text/plain.ts";
import { findWorktree, type Worktree } from "../../workspace/repository.ts";
import { invocation } from "./invocation.ts";

/** What a command hands back to be printed: `data` with `--json`, and `lines` without. */
export interface Report {
  readonly data: object;
  readonly lines: readonly string[];
  readonly exitCode?: number;
  /** Bad input that did not stop the command. It goes to stderr, and the exit code is 2. */
  readonly problem?: string;
}

export function print({ data, lines, exitCode = 0, problem }: Report, json: boolean): void {
  const text = json ? JSON.stringify(data, null, 2) : lines.map((line) => plain(line, Infinity)).join("\n");
  if (text !== "") invocation().stdout.write(`${text}\n`);
  invocation().exitCode = exitCode;
  if (problem) complain(problem);
}

/** Makes a command print what `report` gives for its arguments and options, as JSON if it is asked to. */
export function reporting<Options>(
  command: Command,
  report: (args: string[], options: Options) => Promise<Report>,
): Command {
  return command.option("--json", "print JSON").action(async () => {
    const options = command.opts<Options & { json?: boolean }>();
    print(await report(command.args, options), options.json === true);
  });
}

/** On stderr, beside the report. */
export function say(...lines: readonly string[]): void {
  invocation().stderr.write(`${lines.map((line) => plain(line, Infinity)).join("\n")}\n`);
}

export function complain(problem: string): void {
  invocation().stderr.write(`holdstrue: ${plain(problem, 1000)}\n`);
  invocation().exitCode = 2;
}

export function currentWorktree(): Worktree {
  const worktree = findWorktree(process.cwd());
  if (!worktree) throw new Error(`${process.cwd()} is not in a git repository. Go to one, or run \`git init\`.`);
  return worktree;
}
