/**
 * The tool to which hosts send their hooks. It is answered in front of the MCP SDK, which never hears of it: so it is
 * in no list and no model can call it, and a payload may be larger than the SDK would take.
 */

import { PassThrough, type Readable, type Writable } from "node:stream";
import { validateConfig } from "../config/validate.ts";
import { HOOKS } from "../hosts/hooks/all.ts";
import { PLUGIN_HOOKS } from "../hosts/hooks/all-plugins.ts";
import { MAX_PAYLOAD_BYTES, receiveHook } from "../hosts/hooks/answer.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt } from "../hosts/payload.ts";
import { HOOK_TOOL } from "../hosts/settings/hook-list.ts";
import { messageOf } from "../text/errors.ts";
import { LineSplitter } from "../text/lines.ts";
import { MB } from "../workspace/read.ts";
import { tooLongError } from "./too-long.ts";

const HOSTS = new Map([...PLUGIN_HOOKS, ...HOOKS]);
/** For all but hooks. The SDK ends the connection at a message that overflows its buffer. */
const MAX_REQUEST_BYTES = MB;

/** Answers the hooks among the messages of `input`, and returns all the other messages. */
export function takeHooks(input: Readable, output: Writable, home: string): Readable {
  const others = new PassThrough();
  const write = (reply: object) => void output.write(`${JSON.stringify({ jsonrpc: "2.0", ...reply })}\n`);

  function answerHookCall(message: Fields): void {
    const send = (text: string) =>
      write({ id: message.id, result: { resultType: "complete", content: [{ type: "text", text }] } });
    const reply = answerCall(fieldsAt(message, "params"), home);
    if (typeof reply === "string") send(reply);
    else reply.then(send);
  }

  const lines = new LineSplitter(MAX_PAYLOAD_BYTES, (line, end) => {
    if (end !== undefined) return write(tooLongError(MAX_PAYLOAD_BYTES, line, end));

    const message = parseJson(line);
    if (isFields(message) && isHookCall(message)) answerHookCall(message);
    else if (line.length > MAX_REQUEST_BYTES) write(tooLongError(MAX_REQUEST_BYTES, line));
    else others.write(`${line}\n`);
  });

  input.on("data", (chunk: Buffer) => lines.add(chunk));
  input.on("close", () => others.end()).on("end", () => others.end());
  return others;
}

function isHookCall(message: Fields): boolean {
  return message.method === "tools/call" && fieldsAt(message, "params").name === HOOK_TOOL;
}

/** A plugin sends `{host, payload}`. An `mcp_tool` hook can only name the fields that it wants, beside `host`. */
function answerCall(params: Fields, home: string): string | Promise<string> {
  const input = fieldsAt(params, "arguments");
  const host = textAt(input, "host") ?? "";
  const runtime = { home, hosts: HOSTS, startedAt: Date.now(), validateConfig };
  try {
    const unpack = "payload" in input ? undefined : HOSTS.get(host)?.unpack;
    if (!unpack) return receiveHook(host, input.payload, runtime);

    const payload = unpack(input, fieldsAt(params, "_meta"));
    return payload ? receiveHook(host, payload, { ...runtime, server: process.pid }, input.scope === "run") : "";
  } catch (error) {
    console.error(`holdstrue: ${messageOf(error)}`);
    return "";
  }
}
