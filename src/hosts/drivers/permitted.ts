/** The commands that an agent may run on every host. */
import { shellQuote } from "../../shell/quote.ts";

export const GIT_READS = ["git status", "git diff", "git log", "git show"];

/** Each way to call `holdstrue check`. The script's path is quoted as it is where an agent is told to run it. */
export function checkCalls(script: string): string[] {
  return ["holdstrue", "npx holdstrue", `node ${shellQuote(script)}`].map((program) => `${program} check`);
}
