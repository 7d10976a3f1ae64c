import type { Abilities } from "../abilities.ts";

export const geminiAbilities: Abilities = {
  reuse: true,
  view: "a last message would end the turn that the model's thoughts belong to",
  collection: "no hook can change a tool result in the history",
  subagents: true,
  receipts: true,
  sendBack: true,
  tell: true,
  alert: "no hook runs between turns",
  wake: "no hook runs between turns",
  resident: "its hooks can only be commands",
  run: true,
};
