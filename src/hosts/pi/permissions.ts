import { existsSync, lstatSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../../text/errors.ts";
import { basicPatterns, readRule } from "../drivers/permitted.ts";
import { type Fields, textAt } from "../payload.ts";
import type { DrivenRun } from "../plugin/run.ts";

const FILE_TOOLS = /^(read|edit|write|grep|find|ls)$/;
/**
 * Anything by which a command could become two, or write a file. The command is not parsed, on purpose: these are
 * refused even in quotes, so that nothing is let through where a parser and the shell would disagree.
 */
const NOT_SIMPLE = /[;&|<>`$(){}\\\n]|--output/;

/** pi has no permissions, so under `run` we refuse in its stead. Gives the reason for the model, if there is one. */
export function refusalOf(run: DrivenRun, tool: string, input: Fields): string | undefined {
  const rules = run.allow.map(readRule).filter((rule) => rule.tool === tool);
  if (rules.some(({ pattern }) => pattern === undefined)) return undefined;

  if (tool === "bash") {
    const patterns = rules.map(({ pattern }) => pattern).filter((pattern) => pattern !== undefined);
    return refusalOfCommand(textAt(input, "command") ?? "", run, patterns);
  }
  if (!FILE_TOOLS.test(tool) || isPermittedPath(run.root, tool, textAt(input, "path") ?? ".")) return undefined;
  return `Only files in ${run.root} are permitted.`;
}

function refusalOfCommand(written: string, run: DrivenRun, allowed: readonly string[]): string | undefined {
  const command = written.trim().replace(/ 2>&1$/, "");
  const checks = run.commands.map((each) => each.trim());
  if (checks.includes(command)) return undefined;

  // A check may be any shell, since a person trusted it. Only what the agent adds must be simple.
  const patterns = [...basicPatterns(run.script), ...allowed];
  const check = checks.find((each) => command.startsWith(`${each} `));
  const isListed = check !== undefined || patterns.some((pattern) => matches(pattern, command));
  const added = command.slice(check?.length).replace(/["']/g, "");
  if (isListed && !NOT_SIMPLE.test(added)) return undefined;

  const listed = [...checks, ...patterns.filter((pattern) => !patterns.includes(`${pattern} *`))];
  return `This command is not permitted. These are, one at a time and with no pipe: ${listed.join(", ")}`;
}

function matches(pattern: string, command: string): boolean {
  const parts = pattern.split("*").map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${parts.join(".*")}$`).test(command);
}

function isPermittedPath(root: string, tool: string, named: string): boolean {
  // pi reads these forms in ways of its own.
  if (/^(@|~|file:)/.test(named)) return false;

  const path = orUndefined(() => linksFollowed(resolve(root, named)));
  if (path === undefined) return false;
  // pi saves a long output there, and tells the model to read it.
  if (tool === "read" && dirname(path) === realpathSync(tmpdir()) && basename(path).startsWith("pi-")) return true;
  return `${path}/`.startsWith(`${root}/`) && !`${path}/`.startsWith(`${root}/.git/`);
}

/** Throws for a link that leads nowhere, through which a write would make a file anywhere. */
function linksFollowed(path: string): string {
  if (existsSync(path) || lstatSync(path, { throwIfNoEntry: false })) return realpathSync(path);
  return join(linksFollowed(dirname(path)), basename(path));
}
