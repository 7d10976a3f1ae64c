/** What Claude Code writes into and around a tool's result. A live hook and a recording read it alike. */

const REFUSAL = /^(<tool_use_error>|The user doesn't want|Permission (to|for) |PreToolUse:)/;
const STALE_FILES = String.raw`\[This command modified (\d+) files? you've previously read: `;
const STALE_FILES_LIST = new RegExp(String.raw`${STALE_FILES}(.*)\. Call Read`);
const STALE_FILES_LAST_LINE = new RegExp(String.raw`(^|\n)${STALE_FILES}.*$`);
const TRUNCATED = String.raw`\.\.\. \[\d+ \w+ truncated\]`;
const ANY_TRUNCATION = new RegExp(TRUNCATED);

/** The mark of a cut in a command's output, with the blank lines around it. */
export const TRUNCATION_LINE = new RegExp(String.raw`(?:^|\n\n?)${TRUNCATED} \.\.\.\n{0,2}`);

/** Whether the host, a hook or the user kept the call from running. */
export function isRefusal(text: string): boolean {
  return REFUSAL.test(text);
}

export function isTruncated(text: string): boolean {
  return ANY_TRUNCATION.test(text);
}

/** Long output is saved to a file, and the model gets its start. */
export function isPreview(text: string): boolean {
  return text.startsWith("<persisted-output>");
}

export function isInBackground(text: string): boolean {
  return /^Command (running in|.*moved to the) background/.test(text);
}

/** The error of a command that ran starts with its exit code. Undefined for any other error. */
export function splitExitCode(error: string): { code: number; printed: string } | undefined {
  const match = /^Exit code (\d+)\n?/.exec(error);
  return match ? { code: Number(match[1]), printed: error.slice(match[0].length) } : undefined;
}

/** Without the reminders that the host puts after a result, each from the start of a line. */
export function withoutReminders(text: string): string {
  let rest = text;
  while (rest.trimEnd().endsWith("</system-reminder>")) {
    const start = rest.lastIndexOf("<system-reminder>");
    if (start < 0 || (start > 0 && rest[start - 1] !== "\n")) break;
    rest = rest.slice(0, start).replace(/\n\n?$/, "");
  }
  return rest;
}

/** After a command changes files that were read, the host names those to read again: `all` if it leaves some out. */
export function staleFilesIn(text: string): string[] | "all" | undefined {
  const [, count, list] = STALE_FILES_LIST.exec(text) ?? [];
  if (list === undefined) return undefined;

  const names = list.split(", ");
  return names.length === Number(count) && !list.endsWith(" more") ? names : "all";
}

export function withoutStaleFiles(text: string): string {
  return text.replace(STALE_FILES_LAST_LINE, "");
}
