import type { Abilities } from "../abilities.ts";

export const piAbilities: Abilities = {
  reuse: true,
  view: true,
  collection: true,
  subagents: "it has none of its own",
  receipts: true,
  sendBack: true,
  tell: true,
  alert: true,
  wake: true,
  resident: true,
  run: true,
};
