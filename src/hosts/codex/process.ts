/** What Codex's own process says of a session. A rollout says only how its thread was first started. */
import { readlinkSync } from "node:fs";
import { basename } from "node:path";
import { orUndefined } from "../../text/errors.ts";
import { findHostProcess, type HostProcess } from "../host-process.ts";
import { WAKE_PROMPT } from "../words.ts";

export interface CodexProcess extends HostProcess {
  /** Its full path, if that is known. */
  readonly program: string | undefined;
}

const HEADLESS_COMMANDS = ["exec", "e", "review"];

export function findCodex(): CodexProcess | undefined {
  const found = findHostProcess("codex");
  const [name = ""] = found?.words ?? [];
  if (!found || !basename(name).startsWith("codex")) return undefined;

  const program = orUndefined(() => readlinkSync(`/proc/${found.pid}/exe`)) ?? name;
  return { ...found, program: program.startsWith("/") ? program : undefined };
}

/** A word after an option may be that option's value. The first other word is the command, or else the prompt. */
export function isHeadless([, ...args]: readonly string[]): boolean {
  const isOption = (word = "") => word.startsWith("-");
  const command = args.find(
    (word, index) => HEADLESS_COMMANDS.includes(word) || !(isOption(word) || isOption(args[index - 1])),
  );
  return HEADLESS_COMMANDS.includes(command ?? "");
}

/** No hook can start a turn, but an idle session takes up a queued message. */
export function wakeCommand(thread: string): string[] | undefined {
  const program = findCodex()?.program;
  return program === undefined ? undefined : [program, "queue", "--thread", thread, "--message", WAKE_PROMPT];
}
