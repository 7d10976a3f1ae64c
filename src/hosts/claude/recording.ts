import { type Fields, fieldsAt, isFields, listAt, textAt, textsIn } from "../payload.ts";
import type { RecordingFormat, RecordingReader } from "../recordings/recording.ts";
import {
  jsonSize,
  openSteps,
  type Position,
  rowReader,
  type Steps,
  sum,
  textSize,
  UNANSWERED,
} from "../recordings/steps.ts";
import { type ClaudeAnswer, readAnswer, unwrap } from "./recorded-results.ts";
import { readCall } from "./tools.ts";

export const claudeFormat: RecordingFormat = { name: "claude-code", matches, open };

/** Rows that the model never gets. */
const BOOKKEEPING =
  /^(progress|summary|file-history-\w+|queue-operation|last-prompt|(ai|custom)-title|tag|(permission-)?mode|pr-link|bridge-session|agent-(name|color|setting)|attribution-snapshot|worktree-state|content-replacement|api-request(-\w+)?|atis-latch|call-started|tools-used|cost-state)$/;
const UNSHOWN_ATTACHMENT =
  /^(hook_(success|system_message|non_blocking_error|cancelled|permission_decision)|command_permissions|prompt_snapshot|goal_status|structured_output)$/;
/** Text in a user's message that the user did not write. */
const INJECTED =
  /^\s*(<(system-reminder|task-notification|local-command-\w+|bash-(input|stdout|stderr)|ide_\w+|user-prompt-submit-hook|teammate-message)\b|\[Request interrupted by user|Stop hook feedback:)/;

interface Transcript {
  readonly steps: Steps<ClaudeAnswer>;
  /** Some versions write rows again when a session is resumed. */
  readonly seen: Set<unknown>;
  /** By the row that it follows, where each prompt came. A second prompt after the same row is a rewind. */
  readonly prompts: Map<unknown, Position>;
  /** Where the shell is, as of the latest user's row. */
  cwd?: string;
  /** Where the shell is for the next call of the reply with this id. */
  shell?: { readonly reply: unknown; cwd: string };
  main?: boolean;
}

function matches(first: readonly unknown[]): boolean {
  const rows = first.filter(isFields);
  const isMessage = (row: Fields) =>
    (row.type === "user" || row.type === "assistant") &&
    isFields(row.message) &&
    ("parentUuid" in row || "sessionId" in row || "cwd" in row);
  return rows.some((row) => isMessage(row) || row.type === "file-history-snapshot" || "leafUuid" in row);
}

function open(): RecordingReader {
  const transcript: Transcript = { steps: openSteps(), seen: new Set(), prompts: new Map() };
  return rowReader(transcript.steps, (row) => readRow(transcript, row));
}

function readRow(transcript: Transcript, row: Fields): boolean {
  const { steps, seen } = transcript;
  const type = textAt(row, "type") ?? "";
  if (!/^(user|assistant|attachment|system)$/.test(type)) return BOOKKEEPING.test(type);
  if ((type === "user" || type === "assistant") && !isFields(row.message)) return false;

  transcript.main ||= row.isSidechain !== true;
  if ((transcript.main && row.isSidechain === true) || seen.has(row.uuid)) return true;
  if (row.uuid !== undefined) seen.add(row.uuid);

  const cwd = textAt(row, "cwd") ?? transcript.cwd ?? "/";
  if (transcript.cwd === undefined) {
    if (type === "system" && row.cwd === undefined) return true;
    steps.add({ kind: "begin", root: cwd, name: textAt(row, "agentId") ?? textAt(row, "sessionId") });
  }
  if (transcript.cwd === undefined || type === "user") transcript.cwd = cwd;

  if (type === "assistant") readReply(transcript, row, transcript.cwd);
  else if (type === "user") readUser(transcript, row, cwd);
  else if (type === "attachment") readAttachment(steps, row);
  else if (row.subtype === "local_command") steps.note(textSize(row.content));
  return true;
}

function readReply(transcript: Transcript, row: Fields, cwd: string): void {
  const { steps } = transcript;
  const message = fieldsAt(row, "message");
  const blocks = blocksOf(message);
  const size = sum(blocks.map((block) => textSize([block.text, block.thinking]) + jsonSize(block.input)));
  if (message.model === "<synthetic>") {
    steps.note(row.isApiErrorMessage ? 0 : size);
    return;
  }

  const reply = message.id ?? row.uuid ?? Symbol();
  const usage = fieldsAt(message, "usage");
  steps.reply(reply, size);
  steps.usage(sum([usage.input_tokens, usage.cache_read_input_tokens, usage.cache_creation_input_tokens]));

  const shell = transcript.shell?.reply === reply ? transcript.shell : { reply, cwd };
  transcript.shell = shell;
  for (const block of blocks.filter(({ type }) => type === "tool_use")) {
    const tool = textAt(block, "name") ?? "";
    steps.call(textAt(block, "id") ?? "", (name, answer) => {
      const call = readCall({ tool_use_id: name, tool_name: tool, tool_input: block.input }, shell.cwd);
      if (answer && /^(Bash|(Enter|Exit)Worktree)$/.test(tool)) shell.cwd = answer.cwd;
      return [answer ? unwrap(tool, call, answer) : { call, result: UNANSWERED }];
    });
  }
}

function readUser({ steps, prompts }: Transcript, row: Fields, cwd: string): void {
  const blocks = blocksOf(fieldsAt(row, "message"));
  const texts = textsIn(blocks);
  if (row.isCompactSummary === true) {
    steps.add({ kind: "compaction", size: textSize(texts) });
    return;
  }

  const results = blocks.filter(({ type }) => type === "tool_result");
  for (const block of results) steps.answer(textAt(block, "tool_use_id") ?? "", readAnswer(block, row, cwd));

  const personal = row.isMeta !== true && (fieldsAt(row, "origin").kind ?? "human") === "human";
  if (personal && results.length === 0 && typeof row.parentUuid === "string") {
    const earlier = prompts.get(row.parentUuid);
    if (earlier) steps.rewind(earlier);
    prompts.set(row.parentUuid, steps.position());
  }
  addTexts(steps, texts, personal);
}

function addTexts(steps: Steps<ClaudeAnswer>, texts: readonly string[], personal: boolean): void {
  const text = personal ? texts.flatMap(personsWords).join("\n") : "";
  if (text !== "") steps.add({ kind: "prompt", text });
  steps.note(textSize(texts) - text.length);
}

/** A command that goes to the model starts with its message. One that the host answers itself starts with its name. */
function personsWords(text: string): string[] {
  if (INJECTED.test(text) || text.startsWith("<command-name>")) return [];
  if (!text.startsWith("<command-message>")) return [text];

  const parts = [...text.matchAll(/<command-(?:name|args)>([\s\S]*?)<\/command-/g)];
  return [parts.map(([, part]) => part).join(" ")];
}

/** Only recent versions record the text that an attachment became. For others, its own texts are the estimate. */
function readAttachment(steps: Steps<ClaudeAnswer>, row: Fields): void {
  const { type, ...attachment } = fieldsAt(row, "attachment");
  if (type === "queued_command") {
    const personal = (attachment.commandMode ?? "prompt") === "prompt" && attachment.isMeta !== true;
    addTexts(steps, textsIn(attachment.prompt), personal);
  } else if (Array.isArray(row.rendered)) {
    steps.note(textSize(listAt(row, "rendered").flatMap(({ content }) => textsIn(content))));
  } else if (typeof type === "string" && !UNSHOWN_ATTACHMENT.test(type)) {
    steps.note(textSize(attachment.addedLines ?? attachment.addedBlocks ?? attachment.content ?? attachment));
  }
}

function blocksOf(message: Fields): Fields[] {
  return typeof message.content === "string" ? [{ type: "text", text: message.content }] : listAt(message, "content");
}
