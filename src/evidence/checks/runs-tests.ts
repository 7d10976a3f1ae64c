import type { Check } from "../../config/config.ts";
import { isTestRun } from "../../shell/test-runners.ts";
import type { Judge } from "./standing.ts";

export function runsTests(check: Check, judge?: Judge): boolean {
  const commands = check.run.split(/&&|;|\n/).map((command) => command.trim().split(/\s+/));
  if (/test|spec|e2e|unit/i.test(check.name) || commands.some(isTestRun)) return true;
  return judge?.receiptsOf(check).some(({ tests }) => tests) ?? false;
}
