/** Makes text from files, tools and agents safe to show. */

const MAX_LINE = 120;
const MAX_NAMES = 4;

/** Terminal codes, control characters other than tab and line feed, and marks that reorder text. */
const CONTROL =
  // biome-ignore lint/suspicious/noControlCharactersInRegex: finding them is its job
  /\u001b\[[0-?]*[ -/]*[@-~]|\u001b\][^\u0007\u001b\n]*(?:\u0007|\u001b\\)|[\u0000-\u0008\u000b-\u001f\u007f-\u009f\u202a-\u202e\u2066-\u2069]/g;

export function withoutControls(text: string): string {
  return text.replace(CONTROL, "");
}

/** For code that a person reviews, where a hidden character may be the very thing to see. */
export function withControlsNamed(text: string): string {
  const nameOf = (first: string) => `<U+${first.charCodeAt(0).toString(16).toUpperCase().padStart(4, "0")}>`;
  return text.replace(CONTROL, (found) => nameOf(found) + withControlsNamed(found.slice(1)));
}

/** Text from a file, a tool or an agent, made safe to stand on one line of ours or on a terminal. */
export function plain(text: string, limit = MAX_LINE): string {
  const line = withoutControls(text).replace(/[\n\u2028\u2029]+/g, " ");
  return line.length > limit ? `${line.slice(0, limit - 1).replace(/[\ud800-\udbff]$/, "")}…` : line;
}

export function quote(text: string, limit = 80): string {
  return `"${plain(text, limit)}"`;
}

export function listOf(names: readonly string[], limit = MAX_NAMES): string {
  const more = names.length > limit ? ` and ${names.length - limit} more` : "";
  return (
    names
      .slice(0, limit)
      .map((name) => plain(name))
      .join(", ") + more
  );
}

/** The last that is not blank, where a program that fails most often says why. */
export function lastLine(output: string): string {
  return output.trim().split("\n").at(-1) ?? "";
}

/** Starts all that we say to a model, or through a host to its user. */
export const TAG = "[holdstrue]";
