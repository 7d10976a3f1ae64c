import type { Abilities } from "../abilities.ts";

export const claudeAbilities: Abilities = {
  reuse: true,
  view: "a hook's text stays in the history",
  collection: true,
  subagents: true,
  receipts: true,
  sendBack: true,
  tell: true,
  alert: true,
  wake: true,
  resident: true,
  run: true,
};
