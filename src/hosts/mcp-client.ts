import type { Actor } from "../facts/fact.ts";
import type { Worktree } from "../workspace/repository.ts";
import { isSandboxed } from "./claude/sandbox.ts";
import { rolloutAt } from "./codex/rollout.ts";
import { lentSandbox } from "./codex/sandbox.ts";
import { readActivity } from "./drivers/ledger-activity.ts";
import { type Fields, textAt } from "./payload.ts";

/** Whether a host, known by its name in MCP, keeps commands in a sandbox. In doubt it does, and Codex does not say. */
export function sandboxesCommands(client: string | undefined, root: string, home: string): boolean {
  return client === undefined || /codex/i.test(client) || (/claude/i.test(client) && isSandboxed(root, home));
}

/** A command prefix for the caller's own sandbox, if its host has one to lend. Our hooks know where its rollout is. */
export function sandboxOf(caller: Actor, worktree: Worktree): string | undefined {
  if (caller.kind !== "agent" || caller.host !== "codex") return undefined;

  const context = readActivity(worktree, caller)?.contexts.find(({ agent }) => agent === caller.agent);
  return lentSandbox(rolloutAt(context?.bookmark));
}

/** The id by which the host's hooks know a tool call, from the request's `_meta`. */
export function callIdIn(meta: Fields): string | undefined {
  return textAt(meta, "claudecode/toolUseId") ?? textAt(meta, "callId");
}
