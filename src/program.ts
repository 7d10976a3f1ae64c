/** Where this copy of holdstrue is. The file is at the top of src/, which is as deep in the package as dist/ is. */
import { join } from "node:path";
import { realPath } from "./workspace/files.ts";
import { findProgram } from "./workspace/programs.ts";

/** The full path of a file or folder that the package ships. */
export function packagePath(name: string): string {
  return join(__dirname, "..", name);
}

/** The full paths by which settings and child processes start this copy. */
export function thisProgram(): [node: string, script: string] {
  return [nodePath(), realPath(packagePath("dist/holdstrue.cjs"))];
}

/** Names Node by its place on the PATH where it can, as that outlives an upgrade which the real path does not. */
function nodePath(): string {
  const onPath = findProgram("node");
  if (!onPath || realPath(onPath) !== realPath(process.execPath)) return process.execPath;

  const isTemporary = /multishell|node_modules|^\/tmp\//.test(onPath);
  return isTemporary ? process.execPath : onPath;
}
