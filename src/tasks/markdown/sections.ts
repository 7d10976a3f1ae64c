import { type Heading, headingIn, INFORMAL, NUMBERED } from "./headings.ts";
import type { Line } from "./lines.ts";

export interface SectionLine extends Line {
  readonly subheading?: boolean;
}

export interface Section {
  /** None for the text before any section. */
  readonly heading?: Heading;
  readonly lines: SectionLine[];
}

export const RULE = /^\s*(?:[-*_=] ?){3,}$/;

/** `title` is a first heading that names no section. The text below it counts as text before any section. */
export function sectionsOf(lines: readonly Line[]): { title?: Heading; sections: Section[] } {
  let current: Section = { lines: [] };
  let title: Heading | undefined;
  let underline = -1;
  let first = true;
  const sections = [current];

  for (const [index, line] of lines.entries()) {
    if (index === underline) continue;

    const above = lines[index - 1];
    const before = index - 1 === underline || above?.code || above?.text.startsWith("#") ? "" : above?.text;
    const heading = line.code ? undefined : headingIn(line.text, before, lines[index + 1]?.text);
    if (heading === undefined || isListItem(line, heading, current)) {
      current.lines.push(line);
      continue;
    }

    const leads = first && (heading.depth === 1 || textOf(current.lines) === "");
    first = false;
    if (heading.underlined) underline = index + 1;

    if (leads && heading.kind === undefined) title = heading;
    else if (leads && isTitleWithColon(heading)) title = { text: `${heading.text}: ${heading.rest}`, depth: 1 };
    else if (belongsTo(current, heading)) {
      for (const each of lines.slice(index, index + (heading.underlined ? 2 : 1))) {
        current.lines.push({ ...each, subheading: heading.rest === undefined });
      }
    } else {
      const section = { heading, lines: heading.rest === undefined ? [] : [{ ...line, text: heading.rest }] };
      sections.push(section);
      if (!interrupts(current, heading)) current = section;
    }
  }
  return { title, sections };
}

/** As written, without the blank lines and rules around it. */
export function textOf(lines: readonly Line[]): string {
  const says = ({ text }: Line) => text.trim() !== "" && !RULE.test(text);
  return lines
    .slice(Math.max(lines.findIndex(says), 0), lines.findLastIndex(says) + 1)
    .map(({ text }) => text)
    .join("\n")
    .trimEnd();
}

/** "2. Description" is a heading only where the section before it is numbered too. */
function isListItem(line: Line, heading: Heading, { heading: open }: Section): boolean {
  if (heading.depth !== INFORMAL || !NUMBERED.test(line.text) || open === undefined) return false;
  return open.depth !== INFORMAL || !NUMBERED.test(open.text);
}

/** Such as "# Files: upload fails". */
function isTitleWithColon({ depth, kind, rest }: Heading): boolean {
  return depth === 1 && rest !== undefined && kind !== "goal" && kind !== "title";
}

function belongsTo({ heading: open, lines }: Section, { kind, depth }: Heading): boolean {
  if (open === undefined || open.kind === "title" || (kind ?? "aside") !== "aside") return false;
  if (depth > open.depth) return true;

  // Bold lines have no levels. Criteria that start with one are grouped by them.
  if (kind !== undefined || open.kind !== "criteria" || depth !== INFORMAL) return false;
  const first = lines.find(({ text }) => text.trim() !== "");
  return first === undefined || first.subheading === true;
}

/** A line such as "Files: a.ts" among criteria must not take the criteria that follow it. */
function interrupts({ heading: open }: Section, { depth, rest }: Heading): boolean {
  return open?.kind === "criteria" && depth === INFORMAL && depth > open.depth && rest !== undefined;
}
