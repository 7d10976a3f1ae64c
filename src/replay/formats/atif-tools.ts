import { readCall } from "../../hosts/claude/tools.ts";
import { type Fields, fieldsAt, isFields, parseJson, textAt } from "../../hosts/payload.ts";
import { CUT, type RecordedResult } from "../../hosts/recordings/recording.ts";
import { type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { parsePatch } from "../../shell/patch.ts";
import { shellQuote } from "../../shell/quote.ts";
import { orUndefined } from "../../text/errors.ts";
import { EDITOR, type Editor, numberedLines } from "./editor.ts";
import { unwrapMini } from "./mini-output.ts";
import { OPENHANDS_SHELL, readOpenHandsTool } from "./openhands-tools.ts";
import { markCuts, statusOf } from "./output.ts";
import type { Native, Shell } from "./run.ts";

/** ATIF keeps each agent's own tool names, arguments and output. */
export interface AtifToolUse {
  readonly tool: string;
  readonly input: Fields;
  readonly text: string;
  /** The `extra` of its result, or else of its step. */
  readonly extra: Fields;
}

const SHELL = /^(bash|bash_command|shell|shell_command|local_shell|exec_command|run_shell_command|run_command)$/i;
const HARMLESS = /^(mark_task_complete|finish|submit|think|update_plan|todo_?write|write_todos|web_?(search|fetch))$/i;
/** Other agents' file tools, by the name of the Claude Code tool that does the same. */
const ALIASES = Object.entries({
  Read: /^read(_file)?$/i,
  Write: /^write(_file)?$/i,
  Edit: /^(edit(_file)?|replace)$/i,
  Grep: /^(grep|glob|ls|list|list_dir(ectory)?|search_file_content|grep_search)$/i,
});
const ELIDED =
  /\n*\.\.\. \[\d+ (?:lines|characters) truncated\] \.\.\.\n?|…\d+ (?:tokens|chars) truncated…|\n\[\.\.\. omitted \d+ of \d+ lines \.\.\.\]\n/;
const REFUSED = /^(<tool_use_error>|The user doesn't want|apply_patch verification failed|Error: )/;
/** What Harbor appends to a Claude Code result, from the transcript's data. The model never saw it. */
const APPENDIX = /(?:^|\n\n)\[(?:stdout\]\n|stderr\]\n|exit_code\] |metadata\] \{|error\] tool reported failure)/;
const CODEX_HEADING = /^(?:Chunk ID: |Exit code: |Wall time: |Command: )(?:.*\n){1,6}?Output:(?:\n|$)/;

export function readAtifTool(use: AtifToolUse, agent: string, editor: Editor): Shell | Native {
  const { tool, input } = use;
  if (EDITOR.test(tool) || OPENHANDS_SHELL.test(tool)) return readOpenHandsTool(tool, input, use.text, editor);

  const result = /claude/i.test(agent) ? fromClaude(use) : resultOf(use);
  const command = SHELL.test(tool) ? commandIn(input) : undefined;
  if (command !== undefined) return { kind: "shell", command, result, folder: textAt(input, "workdir") };

  const path = firstText(input, "file_path", "filePath", "absolute_path", "path");
  const [alias = tool] = ALIASES.find(([, names]) => names.test(tool)) ?? [];
  const call = {
    kind: "native",
    tool,
    input,
    path,
    effects: (cwd: string) => effectsOf(alias, input, path, cwd),
  } as const;
  if (result.status === "failed" || REFUSED.test(result.output)) {
    return { ...call, result: { ...result, status: "refused" } };
  }
  if (alias !== "Read") return { ...call, result };

  const lines = numberedLines(result.output.replace(/<system-reminder>.*/s, ""), /^ *(\d+)(?:[\t→]|[:|] |[:|]?$)/);
  const numbered = /^(<\w+>.*\n)* *\d+[\t→:|]/.test(result.output);
  return { ...call, result: { ...result, output: numbered ? lines.join("\n") : CUT } };
}

function firstText(fields: Fields, ...keys: string[]): string | undefined {
  return keys.map((key) => textAt(fields, key)).find((text) => text !== undefined);
}

function commandIn(input: Fields): string | undefined {
  const given = input.command ?? input.cmd;
  if (!Array.isArray(given)) return typeof given === "string" ? given : undefined;

  const words = given.filter((word) => typeof word === "string");
  return words.length === 3 && /sh -l?c$/.test(words.slice(0, 2).join(" "))
    ? words[2]
    : words.map(shellQuote).join(" ");
}

function effectsOf(tool: string, input: Fields, path: string | undefined, cwd: string): readonly Effect[] {
  if (tool === "apply_patch") return parsePatch(firstText(input, "input", "patch", "patchText") ?? "", cwd);
  if (HARMLESS.test(tool)) return [INSPECT];

  const renamed = {
    old_string: input.oldString ?? input.oldText,
    new_string: input.newString ?? input.newText,
    replace_all: input.replaceAll,
    ...input,
    file_path: path,
  };
  const call = orUndefined(() => readCall({ tool_use_id: tool, tool_name: tool, tool_input: renamed }, cwd));
  return call && "effects" in call ? call.effects : [OPAQUE];
}

function fromClaude({ text, extra }: AtifToolUse): RecordedResult {
  const [shown = ""] = text.split(APPENDIX, 1);
  const failed = extra.tool_result_is_error === true || text.endsWith("[error] tool reported failure");
  const output = shown.startsWith("<persisted-output>") ? CUT : shown.replace(/^Exit code \d+(\n|$)/, "");
  const status = /^(<tool_use_error>|The user doesn't want)/.test(shown) ? "refused" : failed ? "failed" : "ok";
  return { size: shown.length, output: markCuts(output, ELIDED), status, trimmed: true };
}

function resultOf({ text, extra }: AtifToolUse): RecordedResult {
  const mini = unwrapMini(text);
  if (mini) return mini;

  const json = text.startsWith('{"output"') ? parseJson(text) : undefined;
  const wrapper = isFields(json) ? json : {};
  const [heading = ""] = CODEX_HEADING.exec(text) ?? [];
  const [, told] = /^(?:Exit code:|Process exited with code) (-?\d+)$/m.exec(heading) ?? [];
  const code = fieldsAt(wrapper, "metadata").exit_code ?? extra.exit_code ?? fieldsAt(extra, "tool_metadata").exit_code;
  const output = (textAt(wrapper, "output") ?? text.slice(heading.length)).replace(/^Total output lines: \d+\n\n/, "");
  const status = extra.is_error === true ? "failed" : statusOf(code ?? Number(told));
  return { size: text.length, output: markCuts(output, ELIDED), status, trimmed: true };
}
