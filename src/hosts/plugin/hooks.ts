import type { Exit } from "../../evidence/agent-runs/own-runs.ts";
import { alertFileOf } from "../../session/alert.ts";
import type { Alert, Answer, Event, Happening, Result, Sent, ToolCall } from "../../session/event.ts";
import type { HostHooks } from "../hooks/host-hooks.ts";
import { startReason, withoutRepeats } from "../hooks/shared-format.ts";
import type { ModelCall } from "../native-call.ts";
import { ownToolEffects } from "../own-tools.ts";
import { type Fields, fieldsAt, isFields, listAt, numberAt, requiredFields, requiredText, textAt } from "../payload.ts";
import { CUT } from "../recordings/recording.ts";
import type { RecordedCall } from "../recordings/steps.ts";
import { WAKE_PROMPT } from "../words.ts";
import { readCache } from "./cache.ts";
import type { Reply } from "./protocol.ts";

/** How to read one host's calls and results, which its plugin passes on as they are. */
export interface CallReader {
  readonly host: string;
  /** Whether the person is shown the text of a hold, unless a script made the call. */
  readonly showsHolds: boolean;
  readCall(invocation: ModelCall): ToolCall;
  /** Throws if the result is not as the host documents it. */
  unwrap(invocation: ModelCall, result: Fields): RecordedCall;
  /** All that the model gets. */
  textOf(result: Fields): string;
  exitCodeOf(result: Fields): number | undefined;
}

export function pluginHooks(dialect: CallReader): HostHooks {
  return {
    read: (payload) => read(dialect, payload),
    reply: (payload, answer) => ({
      ...replyOf(dialect.showsHolds && !payload.nested ? withoutRepeats(answer) : answer),
      watch: payload.event === "stop" ? alertFileOf(requiredText(payload, "cwd"), undefined) : undefined,
    }),
    project: () => undefined,
  };
}

function read(dialect: CallReader, payload: Fields): Event | Alert {
  const cwd = requiredText(payload, "cwd");
  const speaker = { host: dialect.host, session: requiredText(payload, "session_id"), cwd };
  if (payload.event === "alert") return { ...speaker, kind: "alert", canTell: true, canWake: true };

  const happening = readHappening(dialect, payload, cwd);
  const agent = textAt(payload, "agent_id") ?? "";
  const event = { ...happening, ...speaker, agent };
  if (payload.reason !== "rewind") return event;
  return { ...event, catchUp: () => ({ bookmark: undefined, continuity: "rewound" }) };
}

function readHappening(dialect: CallReader, payload: Fields, cwd: string): Happening {
  const event = requiredText(payload, "event");
  switch (event) {
    case "start": {
      const reason = payload.reason === "rewind" ? "resume" : startReason(payload.reason);
      const through = textAt(payload, "through");
      const fork = through === undefined ? undefined : { through };
      return { kind: "start", reason, follows: textAt(payload, "follows"), fork };
    }
    case "prompt":
      return {
        kind: "prompt",
        text: textAt(payload, "text") || undefined,
        endsUnseen: payload.endsUnseen === true || undefined,
        interrupts: payload.interrupts === true,
      };
    case "before":
      return { kind: "before", call: readCall(dialect, invocationIn(payload, cwd)), replaceable: !payload.nested };
    case "after":
      return { kind: "after", results: [readResult(dialect, payload, cwd)] };
    case "request":
      return {
        kind: "request",
        messages: listAt(payload, "messages").map((each) => readSent(dialect, each, cwd)),
        cache: readCache(fieldsAt(payload, "model")),
        previousAt: numberAt(payload, "previousAt"),
        canShowView: payload.canShowView === true,
      };
    case "stop":
      return {
        kind: "stop",
        message: textAt(payload, "text") ?? "",
        waiting: false,
        sandboxed: () => false,
        isLast: () => payload.isLast === true,
        // This is the plugin's server, which ends with its host.
        hostProcess: () => process.pid,
      };
    case "permission":
    case "compacting":
    case "end":
      return { kind: event };
    // As any fault, this is logged and marks a gap.
    case "lost":
      throw new Error(`The plugin lost events: ${textAt(payload, "cause")}.`);
    default:
      throw new Error(`The plugin sent the unknown event "${event}".`);
  }
}

function invocationIn(fields: Fields, cwd: string): ModelCall {
  const name = requiredText(fields, "call");
  const tool = requiredText(fields, "tool");
  const input = requiredFields(fields, "input");
  if (tool === "bash") requiredText(input, "command");
  return { name, cwd, tool, input };
}

function readCall(dialect: CallReader, invocation: ModelCall): ToolCall {
  const { name, cwd, tool, input } = invocation;
  const effects = ownToolEffects(tool, input);
  if (!effects) return dialect.readCall(invocation);
  return { name, cwd, effects, label: tool, identity: JSON.stringify([tool, input]) };
}

function readResult(dialect: CallReader, payload: Fields, cwd: string): Result {
  const invocation = invocationIn(payload, cwd);
  const given = fieldsAt(payload, "result");
  const call = readCall(dialect, invocation);
  const { result } = dialect.unwrap(invocation, given);

  const output = withoutMarks(result.output);
  const cut = result.output.includes(CUT);
  const refused = result.status === "refused";
  const exit: Exit | undefined =
    "command" in call && !refused
      ? { code: dialect.exitCodeOf(given), command: call.command, output: () => ({ text: output, whole: !cut }) }
      : undefined;

  const duration = () => numberAt(payload, "duration");

  // A script made this call, and the model sees only what the script prints.
  if (payload.nested) return { call, output: "", shown: true, cut: true, refused, exit };
  return { call, output, shown: true, cut, refused, exit, duration, replaceable: result.status === "ok" };
}

/** The ledger knows a result without the host's wrapping, so it is given so wherever the two differ. */
function readSent(dialect: CallReader, message: Fields, cwd: string): Sent {
  const sent: Sent = {
    step: numberAt(message, "step") ?? 0,
    size: numberAt(message, "size") ?? 0,
    call: textAt(message, "call"),
    part: message.part === "arguments" || message.part === "thinking" ? message.part : undefined,
    stays: message.stays === true,
    signed: message.signed === true,
  };
  if (!isFields(message.result)) return { ...sent, text: textAt(message, "text") };

  const name = requiredText(message, "call");
  const tool = requiredText(message, "tool");
  const text = dialect.textOf(message.result);
  const { result } = dialect.unwrap({ name, cwd, tool, input: fieldsAt(message, "input") }, message.result);
  const output = withoutMarks(result.output);
  const isBare = text.trimStart().startsWith(output.trim());
  return { ...sent, size: text.length, text: isBare ? text : output };
}

function withoutMarks(output: string): string {
  return output.replaceAll(CUT, "[cut]");
}

function replyOf({ verdict, note, view, stubs, argumentStubs = {}, sendBack, tell, wakes }: Answer): Reply {
  const decided = verdict.kind === "reuse" || verdict.kind === "hold" ? { [verdict.kind]: verdict.text } : {};
  return {
    ...decided,
    note,
    view,
    collected: stubs && { stubs, argumentStubs },
    sendBack,
    tell,
    wake: wakes ? WAKE_PROMPT : undefined,
  };
}
