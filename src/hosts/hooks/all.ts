import { claudeHooks } from "../claude/hooks.ts";
import { codexHooks } from "../codex/hooks.ts";
import { geminiHooks } from "../gemini/hooks.ts";
import type { Hooks } from "./hooks.ts";

export const HOOKS: ReadonlyMap<string, Hooks> = new Map([
  ["claude", claudeHooks],
  ["codex", codexHooks],
  ["gemini", geminiHooks],
]);
