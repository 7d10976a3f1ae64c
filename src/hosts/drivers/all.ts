import { claudeDriver } from "../claude/driver.ts";
import { codexDriver } from "../codex/driver.ts";
import { geminiDriver } from "../gemini/driver.ts";
import { opencodeDriver } from "../opencode/driver.ts";
import { piDriver } from "../pi/driver.ts";
import type { Driver } from "./driver.ts";

export const DRIVERS: ReadonlyMap<string, Driver> = new Map([
  ["claude", claudeDriver],
  ["codex", codexDriver],
  ["gemini", geminiDriver],
  ["opencode", opencodeDriver],
  ["pi", piDriver],
]);
