import { isSandboxed } from "./claude/sandbox.ts";
import { type Fields, textAt } from "./payload.ts";

/** Whether a host, known by its name in MCP, keeps commands in a sandbox. In doubt it does, and Codex does not say. */
export function sandboxesCommands(client: string | undefined, root: string, home: string): boolean {
  return client === undefined || /codex/i.test(client) || (/claude/i.test(client) && isSandboxed(root, home));
}

/** The id by which the host's hooks know a tool call, from the request's `_meta`. */
export function callIdIn(meta: Fields): string | undefined {
  return textAt(meta, "claudecode/toolUseId") ?? textAt(meta, "callId");
}
