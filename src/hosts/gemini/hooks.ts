import type { HostHooks } from "../hooks/host-hooks.ts";
import { readGemini, replyToGemini } from "./payloads.ts";

/** Its readers are a bundle of their own, so that the other hosts' hooks do not wait for them. */
export const geminiHooks: HostHooks = {
  read: readGemini,
  reply: replyToGemini,
  project: () => process.env.GEMINI_PROJECT_DIR || undefined,
};
