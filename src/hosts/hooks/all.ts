import { claudeWakeHooks, WAKE_HOOK } from "../claude/alerts.ts";
import { claudeHooks } from "../claude/hooks.ts";
import { codexHooks } from "../codex/hooks.ts";
import { geminiHooks } from "../gemini/hooks.ts";
import type { HostHooks } from "./host-hooks.ts";

export const HOOKS: ReadonlyMap<string, HostHooks> = new Map([
  ["claude", claudeHooks],
  [WAKE_HOOK, claudeWakeHooks],
  ["codex", codexHooks],
  ["gemini", geminiHooks],
]);
