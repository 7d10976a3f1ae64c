/**
 * A hook of its own for a driven agent, which permits the calls of the project's tools. Its arguments are their patterns.
 * Claude Code's own rules cannot tell an option from a path. Whatever this does not answer is left to those.
 */
import { readFileSync } from "node:fs";
import { isToolCall } from "../drivers/tool-calls.ts";
import { fieldsAt, isFields, parseJson, textAt } from "../payload.ts";

const payload = parseJson(readFileSync(0, "utf8"));
const input = isFields(payload) ? fieldsAt(payload, "tool_input") : {};
const tools = process.argv.slice(2).map((pattern) => ({ pattern }));

if (!input.dangerouslyDisableSandbox && isToolCall(textAt(input, "command") ?? "", tools))
  console.log(JSON.stringify({ hookSpecificOutput: { hookEventName: "PreToolUse", permissionDecision: "allow" } }));
