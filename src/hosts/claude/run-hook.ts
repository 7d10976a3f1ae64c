/**
 * A hook of its own for a driven agent, which permits the calls of the project's tools. Its argument lists them.
 * Claude Code's own rules cannot tell an option from a path. Whatever this does not answer is left to those.
 */
import { readFileSync } from "node:fs";
import { readPermitted } from "../drivers/permitted-commands.ts";
import { isToolCall } from "../drivers/tool-calls.ts";
import { fieldsAt, isFields, parseJson, textAt } from "../payload.ts";

const payload = parseJson(readFileSync(0, "utf8"));
const input = isFields(payload) ? fieldsAt(payload, "tool_input") : {};
const { tools, root } = readPermitted(JSON.parse(process.argv[2] ?? ""));

if (!input.dangerouslyDisableSandbox && isToolCall(textAt(input, "command") ?? "", tools, root))
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } }));
