import { unescape as unescapeUrl } from "node:querystring";
import { absolute, type Effect, INSPECT } from "../../shell/effects.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt } from "../payload.ts";
import { CUT } from "../recordings/recording.ts";
import type { RecordedCall } from "../recordings/steps.ts";
import { type CodexRequest, commandOf, nativeCall, patchCall } from "./recorded-calls.ts";
import { asJson, marked, statusOf, type UnwrappedResult } from "./recorded-results.ts";
import { withoutWarning } from "./result-text.ts";
import { commandsPrinted, textsPrinted } from "./script.ts";
import { effectOf } from "./tools.ts";

/** What came of a script, or of waiting for one. */
export interface ScriptRun {
  readonly size: number;
  /** The host's header, and then each text that the script printed. */
  readonly texts: readonly string[];
  /** The host's records of the commands and patches that ended meanwhile. The model does not get them. */
  readonly nested: readonly Fields[];
}

export type ScriptCall = RecordedCall & Pick<UnwrappedResult, "session">;
type Nested = Pick<RecordedCall, "call"> & UnwrappedResult;

const HEADER = /^Script (completed|failed|terminated|running).*\nWall time.*\nOutput:\n?/;
/** Output that was cut is known by this much of its start and of its end. */
const EDGE = 200;

export function isScriptOutput(texts: readonly string[]): boolean {
  return HEADER.test(texts[0] ?? "");
}

/** The calls that a script made. Their sizes add up to that of its output. */
export function scriptCalls(name: string, request: CodexRequest, cwd: string, run: ScriptRun): ScriptCall[] {
  const [first = "", ...rest] = run.texts;
  const [header = "", ending] = HEADER.exec(first) ?? [];
  const printed = first.length > header.length ? [first.slice(header.length), ...rest] : rest;
  const source = textAt(request.input, "input") ?? "";

  const commands = ending === "completed" ? commandsPrinted(source) : [];
  const calls =
    commands.length > 0 && commands.length === printed.length
      ? commands.map((command, index) =>
          plainCall(`${name}.${index + 1}`, command, workdirIn(source, cwd), printed[index] ?? "", run.nested),
        )
      : run.nested.map((record, index) => recordedCall(`${name}.${index + 1}`, record, cwd, printed));

  const others = otherEffects(request.tool, source);
  if (calls.length === 0 || others.some(({ kind }) => kind !== "inspect" && kind !== "wait")) {
    const recorded = calls.length > 0 || ending === "running" || !/\btools\.(exec_command|apply_patch)\b/.test(source);
    const effects = recorded ? others : [...others, effectOf("exec_command")];
    const call = nativeCall(name, cwd, request, effects.length > 0 ? effects : [INSPECT]);
    calls.push({ call, ...ownOutcome(ending, printed) });
  }
  return withSizes(calls, run.size);
}

/** A command whose result the script printed as it is. */
function plainCall(name: string, command: string, cwd: string, text: string, nested: readonly Fields[]): Nested {
  const records = nested.filter((each) => commandOf(each.command) === command);
  const outcome = printedOutcome(text);
  const record = records.find((each) => each.aggregated_output === outcome.output) ?? records[0] ?? {};
  const status = outcome.status === "unknown" && !outcome.session ? statusOf(record.exit_code) : outcome.status;
  return { call: { name, cwd: folderOf(record, cwd), command }, ...outcome, status };
}

/** The host cuts a script's output with no regard for JSON, but mostly inside a string. */
function printedOutcome(text: string): UnwrappedResult {
  const mended = withoutWarning(text)
    .replace(/(?<!\\)((?:\\\\)*)\\(?:u[0-9a-f]{0,3})?(?=…\d+ tokens truncated…)/, "$1")
    .replace(/(?<= tokens truncated…)["\\]+(?!\})/, "");
  const output = mended.startsWith('{"chunk_id"') ? CUT : marked(text);
  return asJson(withoutWarning(text)) ?? asJson(mended) ?? { output, status: "unknown" };
}

function recordedCall(name: string, record: Fields, cwd: string, printed: readonly string[]): Nested {
  const command = commandOf(record.command);
  const declined = record.status === "declined";
  if (command === undefined) {
    const applied = !declined && record.status !== "failed" && record.success !== false;
    const call = patchCall(name, patchOf(fieldsAt(record, "changes")), cwd);
    return { call, output: "", status: applied ? "ok" : "refused" };
  }

  const output = partShown(textAt(record, "aggregated_output") ?? "", printed);
  const status = declined ? "refused" : statusOf(record.exit_code);
  return { call: { name, cwd: folderOf(record, cwd), command }, output, status };
}

function partShown(output: string, printed: readonly string[]): string {
  if (output === "" || printed.flatMap(textsPrinted).some((text) => text.includes(output.trim())))
    return marked(output);

  const shown = printed.map((text) => printedOutcome(text).output).filter((text) => text.includes(CUT));
  return shown.find((text) => text.startsWith(output.slice(0, EDGE)) && text.endsWith(output.slice(-EDGE))) ?? CUT;
}

function patchOf(changes: Fields): string {
  const sections = Object.entries(changes).map(([path, change]) => {
    if (!isFields(change) || change.type === "delete") return `*** Delete File: ${path}\n`;
    if (change.type === "add") {
      const lines = (textAt(change, "content") ?? "").match(/[^\n]*\n|[^\n]+/g) ?? [];
      return `*** Add File: ${path}\n${lines.map((line) => `+${line.replace(/\n$/, "")}\n`).join("")}`;
    }

    const target = textAt(change, "move_path");
    const lines = (textAt(change, "unified_diff") ?? "").split("\n").filter((line) => /^[ +@-]/.test(line));
    const hunks = lines.map((line) => (line.startsWith("@@") ? "@@\n" : `${line}\n`)).join("");
    return `*** Update File: ${path}\n${target ? `*** Move to: ${target}\n` : ""}${hunks}`;
  });
  return `*** Begin Patch\n${sections.join("")}*** End Patch\n`;
}

function folderOf(record: Fields, fallback: string): string {
  const folder = textAt(record, "cwd") ?? fallback;
  return folder.startsWith("file://") ? unescapeUrl(folder.slice("file://".length)) : folder;
}

/** A command that is still running has no record yet. */
function workdirIn(source: string, cwd: string): string {
  const named = [...source.matchAll(/\bworkdir"?\s*:\s*("(?:\\.|[^"\\])*")/g)].map(([, text = ""]) => parseJson(text));
  const [folder] = named;
  const forAll = named.length === source.split("tools.exec_command").length - 1 && new Set(named).size === 1;
  return forAll && typeof folder === "string" ? absolute(cwd, folder) : cwd;
}

function otherEffects(tool: string, source: string): Effect[] {
  if (tool !== "exec") return [{ kind: "wait" }];

  const tools = new Set([...source.matchAll(/\btools\.(\w+)\(/g)].flatMap(([, name]) => name ?? []));
  return [...tools]
    .filter((name) => name !== "exec_command" && name !== "apply_patch")
    .map((name) => (name === "write_stdin" ? { kind: "wait" } : effectOf(name)));
}

function ownOutcome(ending: string | undefined, printed: readonly string[]): UnwrappedResult {
  const output = marked(printed.join("\n"));
  if (ending === "completed") {
    const poll = asJson(withoutWarning(printed.join("\n")));
    return { output: poll?.output ?? output, status: poll?.status ?? "ok" };
  }
  if (ending === "running") return { output, status: "unknown" };

  const refused = ending === "terminated" || /^Script error:\n.*\b(blocked|rejected|verification failed)/m.test(output);
  return { output, status: refused ? "refused" : "failed" };
}

/** Each call is charged with what it showed, and the last with the rest. */
function withSizes(calls: readonly Nested[], total: number): ScriptCall[] {
  let left = total;
  return calls.map(({ call, output, status, session }, index) => {
    const size = index === calls.length - 1 ? left : Math.min(left, output.length);
    left -= size;
    return { call, session, result: { size, output, status } };
  });
}
