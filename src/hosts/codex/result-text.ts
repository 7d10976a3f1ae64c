/** What Codex writes into and around a tool's result. A live hook and a recording read it alike. */

const TRUNCATION_HEADER = /^(Warning: truncated output \(.*\)\n)?Total output lines: \d+\n\n/;
/** Each mark that Codex leaves where it cuts, with the line ends around it. */
export const TRUNCATION =
  /…\d+ (?:tokens|chars) truncated…|\n?\[\.\.\. (?:omitted \d+ of \d+ lines|output truncated to fit \d+ bytes) \.\.\.\]\n{0,2}|\n\.\.\. \d+ bytes omitted \.\.\.\n/;
/** Wider than those marks, since output that may have been cut must not pass for whole. */
const LIKE_TRUNCATION = /^Warning: truncated output|\d \w+ (truncated|omitted) ?(…|\.\.\.)/;

export function isTruncated(text: string): boolean {
  return LIKE_TRUNCATION.test(text) || TRUNCATION.test(text);
}

export function withoutWarning(text: string): string {
  return text.replace(TRUNCATION_HEADER, "");
}

/** The number by which a command that is still running can be polled, from its result's header. */
export function runningSessionIn(header: string): string | undefined {
  return /^Process running with session ID (\d+)/m.exec(header)?.[1];
}
