import type { Abilities } from "../abilities.ts";

export const codexAbilities: Abilities = {
  reuse: true,
  view: "a hook's text stays in the history",
  collection: "no hook can change the history",
  subagents: true,
  receipts: true,
  sendBack: true,
  tell: true,
  alert: "it shows a hook's message only during a turn",
  wake: true,
  resident: true,
  run: true,
};
