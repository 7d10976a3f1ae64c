import type { Command } from "commander";
import { positive } from "../arguments.ts";
import { reporting } from "../terminal/report.ts";
import type { SliceOptions } from "./slice.ts";

export function addSliceCommand(root: Command): void {
  const command = root
    .command("slice")
    .description("trace what a symbol, a line or a change affects, and what decides it")
    .argument("[target]", "SYMBOL, Class.method, FILE, FILE:LINE or FILE:SYMBOL")
    .option("--diff", "start from the uncommitted changes")
    .option("--base <commit>", "start from all that has changed since the work left this commit")
    .option("--depth <steps>", "how far to trace (default: 3)", positive)
    .option("--budget <tokens>", "the most that the text may take; JSON is never cut (default: 2000)", positive);

  // Loaded here, so that the other commands do not wait for it.
  reporting<SliceOptions>(command, async ([target], options) => (await import("./slice.ts")).slice(target, options));
}
