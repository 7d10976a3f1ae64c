import { type Fields, textAt } from "../../hosts/payload.ts";
import { CUT, type RecordedResult } from "../../hosts/recordings/recording.ts";
import { type Effect, INSPECT, OPAQUE } from "../../shell/effects.ts";
import { CLIPPED, EDITOR, type Editor } from "./editor.ts";
import { aroundCut, markCuts, statusOf } from "./output.ts";
import type { Native, Shell } from "./run.ts";

export const OPENHANDS_SHELL = /^(execute_bash|terminal)$/;
export const TRUNCATION = "\n[... Observation truncated due to length ...]\n";

const TRUNCATED = /\n\[\.\.\. Observation truncated due to length \.\.\.\]\n/;
const HARMLESS = /^(think|finish|task_tracker|task_tracking|web_read|browse\w*|request_condensation)$/;
const HEADING = /^(?:EXECUTION RESULT of \[\w+\]:\n)?(?:OBSERVATION:\n)?/;
const EARLIER = /^\[(?:Previous command outputs are truncated|Below is the output of the previous command).*\]\n/;
/** The lines that may follow a command's output, last first. */
const TRAILERS = [
  /\n\[Command finished with exit code (?<code>-?\d+)\]$/,
  /\r?\n\[Python Interpreter: .*\](?:\r?\n(?:\(.*\) )?\S+@\S+?:(?<folder>.*?) ?[#$] ?)?\s*$/i,
  /\n\[Current working directory: (?<folder>.*)\]$/,
  /\n\[The command completed with exit code (?<code>-?\d+)\..*\]$/,
  /\n\[The command (?<running>has no new output|timed out) after .*\]$/s,
  /\n\[Your command ".*" is (?<refused>NOT executed).*\]$/s,
];

/** One call of an OpenHands tool, from the text that the model was given for it. */
export function readOpenHandsTool(tool: string, input: Fields, shown: string, editor: Editor): Shell | Native {
  const size = shown.length;
  const text = shown.replace(HEADING, "");
  if (EDITOR.test(tool)) return editor(input, markCuts(text, TRUNCATED), size);

  const native = (effect: Effect, result: RecordedResult): Native => ({
    kind: "native",
    tool,
    input,
    effects: () => [effect],
    result,
  });
  const command = OPENHANDS_SHELL.test(tool) ? textAt(input, "command") : undefined;
  if (command === undefined) {
    const effect: Effect = HARMLESS.test(tool) ? INSPECT : /^delegate/.test(tool) ? { kind: "delegate" } : OPAQUE;
    return native(effect, { size, output: markCuts(text, TRUNCATED), status: "unknown" });
  }

  const { result, leftIn } = unwrapCommand(command, text, size);
  if (command.trim() === "") return native({ kind: "wait" }, result);
  if (input.is_input === true || input.is_input === "true" || /^(C-[a-z]|ctrl\+c)$/.test(command))
    return native(OPAQUE, result);
  return { kind: "shell", command, result, leftIn };
}

function unwrapCommand(command: string, text: string, size: number): Pick<Shell, "result" | "leftIn"> {
  let body = text;
  let told: Partial<Record<string, string>> = {};
  for (const trailer of TRAILERS) {
    // Empty output leaves a trailer at the very start.
    const found = trailer.exec(`\n${body}`);
    if (!found) continue;

    body = body.slice(0, Math.max(0, found.index - 1));
    told = { ...found.groups, ...told };
  }

  if (told.refused || /^ERROR: (Cannot execute multiple commands|No previous running command)/.test(body)) {
    return { result: { size, output: body, status: "refused" } };
  }

  const printed = withoutEcho(body, command).replaceAll("\r\n", "\n").replace(EARLIER, `${CUT}\n`);
  const output = markCuts(markCuts(printed, TRUNCATED), CLIPPED);
  const running = told.running !== undefined || told.code === "-1";
  const status = running ? "unknown" : statusOf(Number(told.code));
  return {
    result: { size, output: running ? aroundCut(output, "") : output, status, trimmed: true },
    leftIn: told.folder,
  };
}

/** Older versions kept the terminal's echo of the command, and its line ends. */
function withoutEcho(text: string, command: string): string {
  const echo = `${command.trim().replaceAll("\n", "\r\n")}\r\n`;
  return `${text}\r\n`.startsWith(echo) ? text.slice(echo.length) : text;
}
