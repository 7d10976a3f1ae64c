/** Marks a request's lines with the blocks that they are part of, and refuses a block that hides a section. */
import { plain } from "../../text/plain.ts";
import { blocksIn, commentsIn } from "./commonmark.ts";
import { headingIn, withSpaceAfterHashes } from "./headings.ts";
import type { Line } from "./lines.ts";

/** The lines without their comments, and with code and headings marked. */
export function structureOf(lines: readonly Line[]): Line[] {
  const marked = markBlocks(withoutComments(lines));
  for (const block of marked.codeBlocks) refuseUnclosedCode(block);
  return marked.lines;
}

/** A line that had nothing but a comment goes too, so that it does not part the lines around it. */
function withoutComments(lines: readonly Line[]): Line[] {
  const text = lines.map((line) => line.text).join("\n");
  const commented = new Set<number>();
  let visible = "";
  let position = 0;
  let last = 0;

  for (const { start, end } of commentsIn(text)) {
    const before = text.slice(position, start);
    const comment = text.slice(start, end);
    const first = last + lineBreaksIn(before).length;
    last = first + lineBreaksIn(comment).length;

    const lastUnclosed = first + lineBreaksIn(unclosedPartOf(comment)).length;
    refuseHiding(lines.slice(first, lastUnclosed + 1), "comment", "-->");
    // One with no end stays as text.
    if (!comment.endsWith("-->")) break;

    for (let index = first; index <= last; index++) commented.add(index);
    visible += before + lineBreaksIn(comment);
    position = end;
  }

  const texts = (visible + text.slice(position)).split("\n");
  return lines
    .map((line, index) => ({ ...line, text: texts[index] ?? "" }))
    .filter((line, index) => !commented.has(index) || line.text.trim() !== "");
}

/** If a comment has the start of another, its end belongs to that other. */
function unclosedPartOf(comment: string): string {
  const next = comment.indexOf("<!--", 1);
  if (next > 0) return comment.slice(0, next);
  return comment.endsWith("-->") ? "" : comment;
}

const lineBreaksIn = (text: string) => text.replace(/[^\n]+/g, "");

function markBlocks(unmarked: readonly Line[]): { lines: Line[]; codeBlocks: Line[][] } {
  const lines = [...unmarked];
  const codeBlocks: Line[][] = [];
  function mark(index: number, marks: Pick<Line, "code" | "heading">): void {
    const line = lines[index];
    if (line) lines[index] = { ...line, ...marks };
  }

  for (const block of blocksIn(lines.map(({ text }) => withSpaceAfterHashes(text)).join("\n"))) {
    const { start, end } = block;
    if (block.kind === "code") {
      codeBlocks.push(lines.slice(start, end));
      for (let index = start; index < end; index++) mark(index, { code: true });
    } else if (end - start === 1) {
      mark(start, { heading: { depth: block.depth, text: block.text, underlined: false } });
    } else if (lines[end - 1]?.text.trim().length !== 1) {
      // Only the last line is meant: people leave out the blank line above a heading. A lone "-" is an empty item.
      const text = lines[end - 2]?.text.trim() ?? "";
      mark(end - 2, { heading: { depth: block.depth, text, underlined: true } });
    }
  }
  return { lines, codeBlocks };
}

function refuseUnclosedCode(block: readonly Line[]): void {
  const fence = /`{3,}|~{3,}/.exec(block[0]?.text ?? "")?.[0] ?? "";
  // If a block has the start of another, its end belongs to that other.
  const next = block.findIndex(({ text }, index) => index > 0 && text.trimStart().startsWith(fence));
  const isClosed = next > 0 && /^(`+|~+)$/.test(block[next]?.text.trim() ?? "");
  if (!isClosed) refuseHiding(next > 0 ? block.slice(0, next) : block, "code block", fence);
}

/** A block that is not closed is harmless, unless it has the heading of a section that we would read. */
function refuseHiding([opening, ...inside]: readonly Line[], what: string, closer: string): void {
  if (!opening || inside.length === 0) return;

  const isKnownSection = (line: Line) => (headingIn(line)?.kind ?? "aside") !== "aside";
  const heading = markBlocks(inside).lines.find(isKnownSection);
  if (!heading) return;

  const hidden = plain(heading.text.trim(), 40);
  throw new Error(`${opening.at}: this ${what} is not closed, and hides "${hidden}". Close it with ${plain(closer)}.`);
}
