import type { Line } from "./lines.ts";
import { type Kind, meaningOf } from "./names.ts";

export interface Heading {
  readonly text: string;
  /** 1 to 6 as in Markdown, or `INFORMAL`. */
  readonly depth: number;
  readonly kind?: Kind;
  readonly remarked?: boolean;
  /** What follows a label on its line. */
  readonly rest?: string;
  readonly underlined?: boolean;
}

/** The depth of a bold line or a label. */
export const INFORMAL = 7;
export const NUMBERED = /^\d{1,3}[.)、]/;

const SENTENCE = /[.!。！]$/;
const LABEL = /^([^:：】]{1,80}(?:】[:：]?|[:：]))(\*\*|__)?(.*)$/s;

/** "##Goal" is meant as a heading, though not one to Markdown. "#123" and "#include" are not. */
export function withSpaceAfterHashes(line: string): string {
  const [, hashes, text] = /^ {0,3}(#{1,6})([^#\s].*)$/s.exec(line) ?? [];
  if (hashes === undefined || text === undefined) return line;

  const isMeant = hashes.length > 1 || /^[\p{Lu}\p{sc=Han}]/u.test(text) || named(text, 1) !== undefined;
  return isMeant ? `${hashes} ${text}` : line;
}

/** Markdown's own headings, and the bold lines and labels that people use as headings. `before` and `after` are the lines around it. */
export function headingIn(line: Line, before = "", after = ""): Heading | undefined {
  const text = line.text.trim();
  const isIndented = /^(\t| {4})/.test(line.text);
  if (line.code || isIndented || text === "") return undefined;

  const { heading } = line;
  if (heading && !heading.underlined) {
    if (heading.text === "") return undefined;
    return named(heading.text, heading.depth) ?? { text: heading.text, depth: heading.depth };
  }

  const startsOtherBlock = /^([-*+]\s|[•>|`#])/.test(text);
  if (startsOtherBlock) return undefined;

  const known = named(text, INFORMAL);
  const isApart = before.trim() === "";
  if (heading && known?.rest === undefined) {
    // Dashes below a sentence or a numbered item are meant as a rule.
    const isPlausible = isApart && (heading.depth === 1 || !(SENTENCE.test(text) || NUMBERED.test(text)));
    if (known || isPlausible) return { ...known, ...heading };
  }

  const continuesLineAbove = !isApart && (/^\s\s/.test(line.text) || /^[a-z ]+$/.test(text));
  const isNumberedItem = NUMBERED.test(text) && (!isApart || NUMBERED.test(after));
  if (continuesLineAbove || isNumberedItem) return undefined;

  return known ?? boldHeading(text);
}

function boldHeading(line: string): Heading | undefined {
  const text = /^(\*\*|__)([^*/][^*]{0,200})\1[:：]?$/.exec(line)?.[2];
  return text === undefined || SENTENCE.test(text) ? undefined : { text, depth: INFORMAL };
}

/** A heading whose name we know, alone or as a label such as "Goal: retry uploads". */
function named(text: string, depth: number): Heading | undefined {
  const whole = meaningOf(text);
  const [, label = text, closed, after = ""] = (whole ? undefined : LABEL.exec(text)) ?? [];
  const meaning = whole ?? meaningOf(label);
  if (meaning === undefined) return undefined;

  const allBold = label.startsWith("**") && label.lastIndexOf("**") === 0 && closed === undefined;
  const rest = (allBold ? after.replace(/\*\*$/, "") : after).trim();
  return { ...meaning, text: label.replace(/\*\*|__|[:：]/g, "").trim(), depth, rest: rest || undefined };
}
