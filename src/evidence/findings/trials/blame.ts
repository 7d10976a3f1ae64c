/** Finds the edit that lets a test pass, and puts it into words. */
import { basename } from "node:path";
import { asPattern } from "../../../text/patterns.ts";
import { plain, quote } from "../../../text/plain.ts";
import { hasTestName } from "../../test-source/paths.ts";
import { titleIn, tokensOf } from "./lines.ts";
import type { TestEdit } from "./test-edits.ts";

export const ASSERTS = /assert|expect|should|\bwant|\brequire\.|\bt\.(Error|Fatal|is|\w*[eE]qual)/i;

const SHOWN = 100;
const CONTEXT = 40;

/** The parts of a runner's name for a test, without its file, the outermost first. */
export function titlesOf(name: string): string[] {
  const parts = name.split(/ > | › |::/).filter((part) => !/^\S+\.([cm]?[jt]sx?|py)$/.test(part));
  return parts.flatMap((part) => (/^(Test|Example|Fuzz)\w*\//.test(part) ? part.split("/") : part));
}

/** `file` is the test's own, where that is known. With no `name`, the run has named no test. */
export function blamer(edits: readonly TestEdit[], log: string) {
  const printed = tokensOf(log).join(" ");
  const signs = new Map(edits.map((edit) => [edit, signsOf(edit, log, printed)]));

  return (name = "", file?: string): TestEdit | undefined => {
    const titles = titlesOf(name).map((title) => title.replace(/(?<=^\w+)\[.*/s, ""));
    const patterns = titles.map((title) => new RegExp(`(?<!\\w)${asPattern(title).replaceAll("_", "[_ ]")}(?!\\w)`));

    function scoreOf(edit: TestEdit): number {
      const place = [...edit.heads, ...edit.removed].join("\n");
      const named = patterns.map((pattern) => pattern.test(place));
      const isInOther = !named.at(-1) && edit.heads.some((head) => titleIn(head) !== undefined);
      const isElsewhere =
        file !== undefined && edit.file !== file && hasTestName(edit.file) && !edit.file.endsWith(".snap");
      const depth = named.filter(Boolean).length + (named.at(-1) ? 8 : 0);
      return depth + (signs.get(edit) ?? 0) - (isInOther ? 3 : 0) - (isElsewhere ? 20 : 0);
    }

    const scores = edits.map(scoreOf);
    return edits[scores.indexOf(scores.reduce((most, score) => Math.max(most, score), -Infinity))];
  };
}

/** Runners print the place of a failure, and often its line or what it expected. */
function signsOf({ file, line, removed, added }: TestEdit, log: string, printed: string): number {
  const places = [...log.matchAll(new RegExp(`${asPattern(basename(file))}(?::|", line )(\\d+)`, "g"))];
  const isPointedAt = places.some(([, at]) => Number(at) >= line && Number(at) < line + removed.length);
  const old = tokensOf(removed.join("\n")).join(" ");
  const isRespelt = old === tokensOf(added.join("\n")).join(" ");
  const isPrinted = old.length > 8 && printed.includes(old);
  const signs = [isPointedAt, isPointedAt, isPrinted, removed.length > 0, removed.some((each) => ASSERTS.test(each))];
  return isRespelt ? -2 : signs.filter(Boolean).length;
}

/** With the old and the new text, from shortly before they differ. `subject` is the file that has been named. */
export function describeEdit({ file, removed, added }: TestEdit, subject: string | undefined): string {
  const [old = "", fresh = ""] = [removed, added].map((lines) => lines.join(" ").replace(/\s+/g, " ").trim());
  const where = file === subject ? "" : ` in ${plain(file)}`;
  if (old === "" && fresh === "") return `${file === subject ? "its file" : plain(file)} has changed`;
  if (old === "") return `${quote(fresh, SHOWN)} was added${where}`;
  if (fresh === "") return `${quote(old, SHOWN)} was taken out${where.replace(" in", " of")}`;

  let same = 0;
  while (same < old.length && old[same] === fresh[same]) same++;
  const from = Math.max(old.length, fresh.length) > SHOWN && same > CONTEXT ? same - CONTEXT : 0;
  const [then, now] = [old, fresh].map((text) => quote((from > 0 ? "…" : "") + text.slice(from), SHOWN));
  return `${then} is now ${now}${where}`;
}
