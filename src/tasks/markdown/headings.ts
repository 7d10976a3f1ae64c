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

/** `before` and `after` are the lines around it. */
export function headingIn(line: string, before = "", after = ""): Heading | undefined {
  const text = line.trim();
  if (/^(\t| {4})/.test(line) || /^([-*+]\s|[•>|`])/.test(text) || text === "") return undefined;
  if (text.startsWith("#")) return hashed(text);

  const known = named(text, INFORMAL);
  const apart = before.trim() === "";
  if (/^ {0,3}(={2,}|-{2,})\s*$/.test(after) && known?.rest === undefined) {
    const depth = after.includes("=") ? 1 : 2;
    const plausible = apart && (depth === 1 || !(SENTENCE.test(text) || NUMBERED.test(text)));
    if (known || plausible) return { ...known, text, depth, underlined: true };
  }

  // These go on with the item or the sentence above them.
  if (!apart && (/^\s\s/.test(line) || /^[a-z ]+$/.test(text))) return undefined;
  if (NUMBERED.test(text) && (!apart || NUMBERED.test(after))) return undefined;

  const bold = /^(\*\*|__)([^*/][^*]{0,200})\1[:：]?$/.exec(text)?.[2];
  return known ?? (bold === undefined || SENTENCE.test(bold) ? undefined : { text: bold, depth: INFORMAL });
}

export function opensKnownSection(line: string): boolean {
  return (headingIn(line)?.kind ?? "aside") !== "aside";
}

function hashed(line: string): Heading | undefined {
  const depth = line.search(/[^#]|$/);
  const text = line
    .slice(depth)
    .replace(/(?<=\s)#+$/, "")
    .trim();
  if (depth >= INFORMAL || text === "") return undefined;

  // "#123" and "#include" are not headings.
  const plausible = depth > 1 || /^#[\s\p{Lu}\p{sc=Han}]/u.test(line);
  return named(text, depth) ?? (plausible ? { text, depth } : undefined);
}

function named(text: string, depth: number): Heading | undefined {
  const whole = meaningOf(text);
  const [, label = text, closed, after = ""] = (whole ? undefined : LABEL.exec(text)) ?? [];
  const meaning = whole ?? meaningOf(label);
  if (meaning === undefined) return undefined;

  const allBold = label.startsWith("**") && label.lastIndexOf("**") === 0 && closed === undefined;
  const rest = (allBold ? after.replace(/\*\*$/, "") : after).trim();
  return { ...meaning, text: label.replace(/\*\*|__|[:：]/g, "").trim(), depth, rest: rest || undefined };
}
