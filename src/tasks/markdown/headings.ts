import { meaningOf, type SectionKind } from "./names.ts";

export interface Heading {
  readonly text: string;
  /** 1 to 6 as in Markdown, or `INFORMAL`. */
  readonly depth: number;
  readonly kind?: SectionKind;
  readonly remarked?: boolean;
  /** What follows a label on its line. */
  readonly rest?: string;
  readonly underlined?: boolean;
}

/** The depth of a bold line or a label. */
export const INFORMAL = 7;
export const NUMBERED = /^\d{1,3}[.)、]/;

const SENTENCE = /[.!。！]$/;
const UNDERLINE = /^ {0,3}(={2,}|-{2,})\s*$/;
const LABEL = /^([^:：】]{1,80}(?:】[:：]?|[:：]))(\*\*|__)?(.*)$/s;

/**
 * Markdown's own headings, and the bold lines and labels that people use as headings.
 * `before` and `after` are the lines around it.
 */
export function headingIn(line: string, before = "", after = ""): Heading | undefined {
  const text = line.trim();
  const isIndented = /^(\t| {4})/.test(line);
  const startsOtherBlock = /^([-*+]\s|[•>|`])/.test(text);
  if (isIndented || startsOtherBlock || text === "") return undefined;
  if (text.startsWith("#")) return hashedHeading(text);

  const known = named(text, INFORMAL);
  const isApart = before.trim() === "";
  if (UNDERLINE.test(after) && known?.rest === undefined) {
    const depth = after.includes("=") ? 1 : 2;
    // Dashes below a sentence or a numbered item are meant as a rule.
    const isPlausible = isApart && (depth === 1 || !(SENTENCE.test(text) || NUMBERED.test(text)));
    if (known || isPlausible) return { ...known, text, depth, underlined: true };
  }

  const continuesLineAbove = !isApart && (/^\s\s/.test(line) || /^[a-z ]+$/.test(text));
  const isNumberedItem = NUMBERED.test(text) && (!isApart || NUMBERED.test(after));
  if (continuesLineAbove || isNumberedItem) return undefined;

  return known ?? boldHeading(text);
}

export function opensKnownSection(line: string): boolean {
  return (headingIn(line)?.kind ?? "aside") !== "aside";
}

/** Any kind of space may follow the hashes, or none: "##Goal" is meant as a heading. "#123" and "#include" are not. */
function hashedHeading(line: string): Heading | undefined {
  const depth = line.search(/[^#]|$/);
  const text = line
    .slice(depth)
    .replace(/(?<=\s)#+$/, "")
    .trim();
  if (depth >= INFORMAL || text === "") return undefined;

  const isPlausible = depth > 1 || /^#[\s\p{Lu}\p{sc=Han}]/u.test(line);
  return named(text, depth) ?? (isPlausible ? { text, depth } : undefined);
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
