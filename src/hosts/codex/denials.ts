/** Codex denies no command. Its sandbox makes one fail, and only the result in the rollout tells of that. */
import { dirname } from "node:path";
import type { Assignment } from "../drivers/driver.ts";
import type { ProgressUpdate } from "../drivers/progress.ts";
import { type Fields, isFields, parseJson, textAt, textsIn } from "../payload.ts";
import { isOutput } from "./rollout.ts";

const NO_WRITING = /: Read-only file system(?=$|\\n| \(os)|EROFS: read-only file system, .*|\[Errno 30\] Read-only.*/im;
const NO_PATCH = /^(Script error:\s*|Error: )?patch rejected: .*/m;
const NO_NETWORK =
  /Could not resolve host: \w|getaddrinfo EAI_AGAIN \w|\] Temporary failure in name resolution|(listen|connect) EPERM\b/;
const NETWORK = ["-c", "sandbox_workspace_write.network_access=true"];

/** Makes a reader of a rollout's items. */
export function denialReader({ access }: Assignment): (item: Fields) => ProgressUpdate[] {
  const inputs = new Map<string, string>();
  return (item) => {
    const id = textAt(item, "call_id") ?? "";
    const given = textAt(item, "input") ?? textAt(item, "arguments");
    if (given !== undefined) inputs.set(id, given);
    if (!isOutput(item)) return [];

    const input = inputs.get(id) ?? "";
    inputs.delete(id);
    const denial = denialIn(input, textsIn(item.output).join("\n"));
    // No argument makes a stage writable that only reads.
    return denial ? [{ kind: "denied", call: { id, ...denial, ...(access === "read" && { args: undefined }) } }] : [];
  };
}

function denialIn(input: string, output: string): { call: string; args?: string[] } | undefined {
  if (NO_PATCH.test(output)) {
    const paths = [...input.matchAll(/\*\*\* \w+ File: ([^\n\\]+)/g)].map(([, path = ""]) => path);
    return { call: `apply_patch ${paths.join(" ")}`, args: writable(paths.find((path) => path.startsWith("/"))) };
  }

  const call = commandIn(input);
  if (call === undefined) return undefined;

  const line = output.split("\n").find((each) => NO_WRITING.test(each));
  if (line !== undefined) return { call, args: writable([...line.matchAll(/[ '‘](\/[^\s'’":]+)/g)].at(-1)?.[1]) };
  return NO_NETWORK.test(output) ? { call, args: NETWORK } : undefined;
}

const writable = (path: string | undefined) => (path === undefined ? undefined : ["--add-dir", dirname(path)]);

/** From a call's arguments, or the first in a script. */
function commandIn(input: string): string | undefined {
  const fields = parseJson(input);
  if (isFields(fields)) return textAt(fields, "cmd") ?? textAt(fields, "command");

  const [, quoted, other] = /\bcmd"?: ?(?:("(?:[^"\\]|\\.)*")|['`]([^'`]*))/.exec(input) ?? [];
  return quoted === undefined ? other : String(parseJson(quoted) ?? quoted);
}
