import { parse } from "unbash";
import type { Fields } from "../../hosts/payload.ts";
import type { RecordedResult } from "../../hosts/recordings/recording.ts";
import { span } from "../../shell/cuts.ts";
import { absolute, type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { orUndefined } from "../../text/errors.ts";
import { type Editor, numberedLines } from "./editor.ts";
import type { Native } from "./run.ts";

const WINDOW = /^\[File: (.+) \((\d+) lines total\)\]$/m;
const REJECTED =
  /^(Your proposed edit has introduced|No file open|Usage: |usage: |Error: |File .* not found|Your edit was not applied|Found more than one occurrence|Your search and replace strings are the same)/;

/** SWE-agent installs its own tools as shell commands. Undefined for any other command. */
export function readSweTool(action: string, result: RecordedResult, editor: Editor): Native | undefined {
  const [tool = ""] = /^\w+(?=\s|$)/.exec(action) ?? [];
  const native = (effects: Native["effects"]): Native => ({ kind: "native", tool, input: { action }, effects, result });

  switch (tool) {
    case "str_replace_editor": {
      const words = wordsOf(action);
      return words ? editor(editorInput(words), result.output, result.size) : native(() => [OPAQUE]);
    }
    case "submit":
    case "exit_forfeit":
    case "filemap":
      return native(() => [INSPECT]);
    case "find_file":
    case "search_dir":
    case "search_file": {
      const place = wordsOf(action)?.[2] ?? ".";
      return native((cwd) => [{ kind: "search", cwd, paths: [absolute(cwd, place)], closed: false }]);
    }
    case "open":
    case "goto":
    case "scroll_up":
    case "scroll_down":
    case "create":
    case "edit":
    case "insert":
      return withWindow(native(() => [OPAQUE]));
    default:
      return undefined;
  }
}

/** Undefined unless it is one simple command. */
function wordsOf(action: string): string[] | undefined {
  const script = orUndefined(() => parse(action));
  const [statement, ...others] = script?.commands ?? [];
  const command = statement?.command;
  if (script?.errors?.length || others.length > 0 || command?.type !== "Command") return undefined;
  return [command.name?.value ?? "", ...command.suffix.flatMap((word) => (word.type === "Word" ? [word.value] : []))];
}

function editorInput([, command, path, ...words]: readonly string[]): Fields {
  const input: Record<string, unknown> = { command, path };
  const rest = [...words];
  for (let option = rest.shift(); option !== undefined; option = rest.shift()) {
    if (option === "--view_range") input.view_range = rest.splice(0, 2).map(Number);
    else if (/^--(file_text|old_str|new_str|insert_line)$/.test(option)) input[option.slice(2)] = rest.shift();
  }
  return input;
}

/** The windowed tools act on the open file, and only their output says which that is and what of it they show. */
function withWindow(call: Native): Native {
  const { output } = call.result;
  const rejected = REJECTED.test(output.trimStart());
  const [, path, total] = WINDOW.exec(output) ?? [];
  if (rejected) return { ...call, path, result: { ...call.result, status: "refused" } };
  if (path === undefined) return call;

  if (/^(create|edit|insert)$/.test(call.tool)) {
    const effects = (cwd: string): Effect[] => [{ kind: "touch", path: absolute(cwd, path) }];
    return { ...call, path, effects, result: { ...call.result, status: "ok" } };
  }

  const lines = numberedLines(output, /^(\d+):/);
  const numbers = lines.map((line) => Number.parseInt(line, 10)).filter(Number.isInteger);
  const from = numbers[0] ?? 1;
  const to = numbers.at(-1) ?? 0;
  return {
    ...call,
    path,
    input: { from, to },
    effects: (cwd) => [{ kind: "read", path: absolute(cwd, path), cuts: [span(from, to)], separator: "\t" }],
    result: { ...call.result, output: lines.join("\n"), status: "ok", fileLines: Number(total) },
  };
}
