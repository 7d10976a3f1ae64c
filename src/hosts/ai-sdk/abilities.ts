import type { Abilities } from "../abilities.ts";

export const aiSdkAbilities: Abilities = {
  reuse: true,
  view: true,
  collection: true,
  subagents: true,
  receipts: true,
  sendBack: true,
  tell: true,
  alert: "nothing runs after its stop",
  wake: "nothing runs after its stop",
  resident: true,
  run: "it is a library; name your agent as a command",
};
