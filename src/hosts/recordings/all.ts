import { claudeFormat } from "../claude/recording.ts";
import { codexFormat } from "../codex/recording.ts";
import { geminiFormat } from "../gemini/recording.ts";
import { opencodeFormat } from "../opencode/recording.ts";
import { piFormat } from "../pi/recording.ts";
import type { RecordingFormat } from "./recording.ts";

export const HOST_FORMATS: readonly RecordingFormat[] = [
  claudeFormat,
  codexFormat,
  geminiFormat,
  opencodeFormat,
  piFormat,
];
