import { join } from "node:path";
import { runToEnd } from "../hosts/run-host.ts";
import { lastLine } from "../text/plain.ts";
import type { ToolContext } from "./tools.ts";

interface SliceInput {
  readonly target?: string;
  readonly depth?: number;
  readonly budget?: number;
}

/** In a process of its own: this one answers hooks, which must not wait for a parser or share its memory. */
export async function sliceFor({ repo, signal }: ToolContext, input: SliceInput): Promise<string> {
  const words = [process.execPath, join(__dirname, "holdstrue.cjs"), "slice", ...argumentsFor(input)];
  const { code, stdout, stderr } = await runToEnd(words, { cwd: repo.worktree.root, env: process.env }, signal);

  // Exit 1 with an answer says that there is no such symbol.
  if (code === 0 || (code === 1 && stdout !== "")) return stdout.trimEnd();
  throw new Error(/^holdstrue: (.+)/m.exec(stderr)?.[1] ?? `\`holdstrue slice\` did not finish. ${lastLine(stderr)}`);
}

function argumentsFor({ target, depth, budget }: SliceInput): string[] {
  return [
    ...(depth ? [`--depth=${depth}`] : []),
    ...(budget ? [`--budget=${budget}`] : []),
    ...(target ? ["--", target] : ["--diff"]),
  ];
}
