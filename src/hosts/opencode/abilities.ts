import type { Abilities } from "../abilities.ts";

export const opencodeAbilities: Abilities = {
  reuse: true,
  view: true,
  collection: true,
  subagents: true,
  receipts: true,
  sendBack: true,
  tell: true,
  resident: true,
  run: true,
};
