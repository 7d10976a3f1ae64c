import { existsSync, lstatSync, realpathSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { orUndefined } from "../../text/errors.ts";
import { refusalOfCommand } from "../drivers/permitted-commands.ts";
import { type Fields, textAt } from "../payload.ts";
import type { DrivenRun } from "../plugin/run.ts";

const FILE_TOOLS = /^(read|edit|write|grep|find|ls)$/;

/** How the refusal of a file starts. */
export const ONLY_FILES = "Only files in";

/** pi has no permissions, so under `run` we refuse in its stead. Gives the reason for the model, if there is one. */
export function refusalOf(run: DrivenRun, tool: string, input: Fields): string | undefined {
  if (tool === "bash") return refusalOfCommand(textAt(input, "command") ?? "", run);
  if (run.allow.includes(tool)) return undefined;

  if (!FILE_TOOLS.test(tool) || isPermittedPath(run.root, tool, textAt(input, "path") ?? ".")) return undefined;
  return `${ONLY_FILES} ${run.root} are permitted.`;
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
