/**
 * Finds a request's fenced code and comments, in one pass, since each hides the other's marks.
 *
 * A CommonMark parser cannot do this. There, a comment that starts in mid-line ends with its paragraph, so a section
 * that a person commented out would be read.
 */
import { plain } from "../../text/plain.ts";
import { opensKnownSection } from "./headings.ts";
import type { Line } from "./lines.ts";

const FENCE = /^\s*(?:(?:[-*+]|\d{1,3}[.)])\s+)?(`{3,}(?=[^`]*$)|~{3,})/;
/** A code span ends on its own line, so a lone backtick changes nothing below it. */
const CODE_SPAN = /`[^`]*`/g;
const CODE_SPAN_OR_COMMENT = /`[^`]*`|<!--.*?(?:-->|$)/gs;

/** The lines without their comments, and with fenced code marked. Throws if an unclosed block hides a section. */
export function visibleLines(lines: readonly Line[]): Line[] {
  const visible: Line[] = [];
  const lastCommentEnd = lines.findLastIndex(({ text }) => text.includes("-->"));
  /** The lines so far of a comment that is still open. */
  let comment: Line[] = [];
  let afterCode = 0;

  for (const [index, line] of lines.entries()) {
    if (index < afterCode) continue;

    const fence = comment.length === 0 ? FENCE.exec(line.text)?.[1] : undefined;
    if (fence !== undefined) {
      const block = codeBlockAt(lines, index, fence);
      for (const each of block) visible.push({ ...each, code: true });
      afterCode = index + block.length;
      continue;
    }

    const rest = comment.length === 0 ? line.text : continueComment(comment, line);
    if (rest === undefined) continue;

    const { text, opensComment } = withoutComments(rest, index < lastCommentEnd);
    comment = opensComment ? [line] : [];
    // A line that had nothing but a comment goes too, so that it does not part the lines around it.
    if (text === line.text || text.trim() !== "") visible.push({ ...line, text });
  }

  const unclosed = visible.findIndex(({ text, code }) => !code && text.replace(CODE_SPAN, "").includes("<!--"));
  if (unclosed >= 0) refuseHiding(visible.slice(unclosed), "comment", "-->");
  return visible;
}

/** Adds the line to the open comment. Gives the text after the comment's end, if the line has that end. */
function continueComment(comment: Line[], line: Line): string | undefined {
  const end = line.text.indexOf("-->");
  const other = (end < 0 ? line.text : line.text.slice(0, end)).indexOf("<!--");
  // If a comment has the start of another, its end belongs to that other.
  if (other >= 0) {
    const unclosed = [...comment.splice(0), { ...line, text: line.text.slice(0, other) }];
    refuseHiding(unclosed, "comment", "-->");
  }

  comment.push(line);
  return end < 0 ? undefined : line.text.slice(end + "-->".length);
}

/** A comment that ends neither on this line nor on a later one stays as text. */
function withoutComments(line: string, endsLater: boolean): { text: string; opensComment: boolean } {
  let opensComment = false;
  const text = line.replace(CODE_SPAN_OR_COMMENT, (found) => {
    if (found.startsWith("`")) return found;
    if (found.endsWith("-->")) return "";

    opensComment = endsLater;
    return endsLater ? "" : found;
  });
  return { text, opensComment };
}

/** From the opening fence to the closing one, or to the last line. */
function codeBlockAt(lines: readonly Line[], start: number, fence: string): Line[] {
  const hasFence = (text: string) => text.trimStart().startsWith(fence);
  const closes = (text: string) => hasFence(text) && /^(`+|~+)$/.test(text.trim());

  let end = start + 1;
  while (end < lines.length && !closes(lines[end]?.text ?? "")) end++;
  const block = lines.slice(start, end + 1);

  // If a block has the start of another, its end belongs to that other.
  const other = block.findIndex(({ text }, index) => index > 0 && hasFence(text) && !closes(text));
  if (end === lines.length) refuseHiding(block, "code block", fence);
  else if (other > 0) refuseHiding(block.slice(0, other), "code block", fence);
  return block;
}

/** A block that is not closed is harmless, unless it has the heading of a section that we would read. */
function refuseHiding([opening, ...inside]: readonly Line[], what: string, closer: string): void {
  const heading = inside.find(({ text }) => opensKnownSection(text));
  if (opening === undefined || heading === undefined) return;

  const hidden = plain(heading.text.trim(), 40);
  throw new Error(`${opening.at}: this ${what} is not closed, and hides "${hidden}". Close it with ${plain(closer)}.`);
}
