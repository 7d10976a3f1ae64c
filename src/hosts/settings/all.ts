import { claudeSetup } from "../claude/setup.ts";
import { codexSetup } from "../codex/setup.ts";
import { geminiSetup } from "../gemini/setup.ts";
import type { Setup } from "./setup.ts";

export const SETUPS: readonly Setup[] = [claudeSetup, codexSetup, geminiSetup];
