import type { Abilities } from "../abilities.ts";

export const opencodeAbilities: Abilities = {
  reuse: true,
  view: "a plugin can set neither `clear_at` nor a breakpoint",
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
