/** What a host lets us do. The conformance suite skips by these declarations, and the manual's table is made from them. */
export const ABILITIES = {
  reuse: "A repeated read gets a pointer that is no error",
  view: "The view is shown at every request",
  collection: "Old results are collected",
  subagents: "A subagent is a context of its own",
  receipts: "The agent's own run of a check makes a receipt",
  sendBack: "The stop guard sends the agent back",
  tell: "The user is told of holds, losses and the checks",
  alert: "An idle user is told of a failure in the background",
  wake: "With `background: wake`, that failure wakes the agent",
  resident: "A tool call starts no process of ours",
  run: "`holdstrue run` drives it",
} as const;

type Ability = keyof typeof ABILITIES;

/** `true`, or why not, in a few words. */
export type Abilities = Readonly<Record<Ability, true | string>>;
