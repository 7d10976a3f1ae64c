import { type Fields, fieldsAt, isFields, listAt, parseJson, textAt } from "../../hosts/payload.ts";
import { CUT, type RecordedEntry, type RecordedResult } from "../../hosts/recordings/recording.ts";
import { replySize, rowsOf, textOf } from "./chat.ts";
import { documentFormat } from "./document.ts";
import { createEditor } from "./editor.ts";
import { aroundCut, between } from "./output.ts";
import { type RawEntry, wholeRun } from "./run.ts";
import { readSweTool } from "./swe-tools.ts";

/**
 * `trajectory` has each command as it ran, with its bare output. `history` has what the model was given, but comes
 * later in the file, so a cut file is read without it.
 */
export const SWE_AGENT = documentFormat("swe-agent", isRun, readRun);

const NOT_RUN = /^(Your bash command contained syntax errors|Operation '.*' is not supported by this environment)/s;
const CANCELLED = /^(The command '.*' was cancelled because it took more than|\s*EXECUTION TIMED OUT)/s;
/** The harness's own last step, when it gives up. */
const EXIT = /^Exit (due to|because)/;

function isRun(value: unknown): boolean {
  const [step] = isFields(value) ? listAt(value, "trajectory") : [];
  return typeof step?.action === "string" && "observation" in step;
}

function readRun(value: unknown, skip: () => void): RecordedEntry[] {
  const document = isFields(value) ? value : {};
  const history = listAt(document, "history");
  const steps = rowsOf(document.trajectory, skip);
  const replies = history.flatMap((message, index) =>
    message.role === "assistant" && !message.is_demo ? [{ message, index }] : [],
  );

  const editor = createEditor();
  let answered = 0;
  const items = steps.flatMap((step): RawEntry[] => {
    const action = textAt(step, "action")?.trim();
    const response = textAt(step, "response") ?? "";
    if (action === undefined) skip();
    if (action === undefined || EXIT.test(response)) return [];
    // A malformed reply is asked for again, and leaves nothing in the history.
    if (action === "") return [{ kind: "step", size: 0 }];

    const next = replies[answered];
    const reply = next && textAt(next.message, "action")?.trim() === action ? next : undefined;
    if (reply) answered++;
    else if (next && !step.observation) return [{ kind: "step", size: 0 }];

    const shown = reply && history[reply.index + 1];
    const result = resultOf(textAt(step, "observation") ?? "", shown && textOf(shown));
    const size = reply ? replySize(reply.message) : response.length + (response.includes(action) ? 0 : action.length);
    return [{ kind: "step", size }, readSweTool(action, result, editor) ?? shell(action, result, step)];
  });

  const opening = history.slice(0, replies[0]?.index).map(openingItem);
  const root = steps.map(folderOf).find((folder) => folder !== undefined);
  const moved = /\b(cd|pushd)\b/.test(textAt(steps.find(folderOf) ?? {}, "action") ?? "");
  const name = textAt(document, "environment");
  return wholeRun([...opening, ...items], { name, root: moved ? undefined : root, keepsShell: true });
}

function openingItem(message: Fields): RawEntry {
  const text = textOf(message);
  if (message.role === "system") return { kind: "system", size: text.length };
  return message.is_demo ? { kind: "note", size: replySize(message) } : { kind: "prompt", text };
}

/** Before version 1, the state is JSON in a string, and is taken before the command instead of after it. */
function shell(command: string, result: RecordedResult, step: Fields): RawEntry {
  return { kind: "shell", command, result, [typeof step.state === "string" ? "folder" : "leftIn"]: folderOf(step) };
}

function folderOf(step: Fields): string | undefined {
  const state = typeof step.state === "string" ? parseJson(step.state) : fieldsAt(step, "state");
  return isFields(state) ? textAt(state, "working_dir") : undefined;
}

/** No exit code is recorded. */
function resultOf(observation: string, shown: string | undefined): RecordedResult {
  const size = (shown ?? observation).length;
  if (NOT_RUN.test(observation)) return { size, output: observation, status: "refused" };
  if (CANCELLED.test(observation)) return { size, output: CUT, status: "failed" };
  if (shown === undefined || shown.includes(observation.trim()))
    return { size, output: observation, status: "unknown" };

  const kept = between(shown, "Observation: ", "<response clipped>") ?? "";
  return { size, output: aroundCut(observation.startsWith(kept) ? kept : "", ""), status: "unknown" };
}
