import { execFile } from "node:child_process";
import { join } from "node:path";
import type { ToolContext } from "./tools.ts";

interface SliceInput {
  readonly target?: string;
  readonly depth?: number;
  readonly budget?: number;
}

/** In a process of its own: this one answers hooks, which must not wait for a parser or share its memory. */
export function sliceFor({ repo, signal }: ToolContext, { target, depth, budget }: SliceInput): Promise<string> {
  const limits = Object.entries({ depth, budget }).flatMap(([name, value]) => (value ? `--${name}=${value}` : []));
  const args = [join(__dirname, "holdstrue.cjs"), "slice", ...limits, ...(target ? ["--", target] : ["--diff"])];

  return new Promise((resolve, reject) => {
    execFile(process.execPath, args, { cwd: repo.worktree.root, signal }, (error, stdout, stderr) => {
      // Exit 1 with an answer says that there is no such symbol.
      if (!error || (error.code === 1 && stdout !== "")) resolve(stdout.trimEnd());
      else reject(new Error(/^holdstrue: (.+)/m.exec(stderr)?.[1] ?? error.message));
    });
  });
}
