/** Finds the edit that lets a test pass, and puts it into words. */
import { basename } from "node:path";
import { memo } from "../../../basis/memo.ts";
import { asPattern } from "../../../text/patterns.ts";
import { plain, quote } from "../../../text/plain.ts";
import { titleIn, tokensOf, valuesIn, withoutComments } from "./lines.ts";
import type { TestEdit } from "./test-edits.ts";

export const ASSERTS = /assert|expect|should|\bwant|\brequire\.|\bt\.(Error|Fatal|is|\w*[eE]qual)/i;

const SHOWN = 100;
const CONTEXT = 40;
const MAX_VALUES = 100;

/** The parts of a runner's name for a test, without its file, the outermost first. */
export function titlesOf(name: string): string[] {
  const parts = name.split(/ > | › |::/).filter((part) => !/^\S+\.([cm]?[jt]sx?|py)$/.test(part));
  return parts.flatMap((part) => (/^(Test|Example|Fuzz)\w*\//.test(part) ? part.split("/") : part));
}

/** Without the values of a case. */
export const bareTitlesOf = (name: string) => titlesOf(name).map((title) => title.replace(/(?<=^\w+)\[.*/s, ""));

/** `file` is the test's own, where that is known. With no `name`, the run has named no test. */
export function blamer(edits: readonly TestEdit[], log: string) {
  const printed = tokensOf(log).join(" ");
  const lostBy = memo(lostValues);
  const signsFor = memo((edit: TestEdit) => signsOf(edit, lostBy(edit), log, printed));

  return (name = "", file?: string): TestEdit | undefined => {
    const titles = bareTitlesOf(name);
    const patterns = titles.map((title) => new RegExp(`(?<!\\w)${asPattern(title).replaceAll("_", "[_ ]")}(?!\\w)`));

    function scoreOf(edit: TestEdit): number {
      const place = [...edit.heads, ...edit.removed].join("\n");
      const named = patterns.map((pattern) => pattern.test(place));
      const isOwn = edit.file === file || (file !== undefined && edit.file.endsWith(`/${basename(file)}.snap`));
      const isInTest = edit.heads.some((head) => titleIn(head) !== undefined);
      if (file !== undefined && !isOwn && (isInTest || edit.file.endsWith(".snap"))) return -Infinity;

      // A test may have its name from a fixture.
      const isItsFixture = titles.join("/").endsWith(
        edit.file
          .replace(/\.\w+$/, "")
          .split("/")
          .slice(-2)
          .join("/"),
      );
      const depth = named.filter(Boolean).length + (named.at(-1) || isItsFixture ? 12 : 0);
      const isItsRow = lostBy(edit).some((value) => titles.at(-1)?.includes(value));
      return depth + (isItsRow ? 4 : 0) + signsFor(edit) + (isInTest && depth === 0 ? -3 : isOwn ? 2 : 0);
    }

    const scores = edits.map(scoreOf);
    const best = scores.reduce((most, score) => Math.max(most, score), -Infinity);
    return best === -Infinity ? undefined : edits[scores.indexOf(best)];
  };
}

/** The texts in quotes that it takes away, if they are long enough to be known again. */
function lostValues({ removed, added }: TestEdit): string[] {
  const rest = new Set(valuesIn(added.join("\n")).map((value) => value.slice(1, -1)));
  const lost = valuesIn(removed.join("\n")).flatMap((value) => (/^["'].{4}/.test(value) ? value.slice(1, -1) : []));
  return lost.filter((value) => !rest.has(value)).slice(0, MAX_VALUES);
}

/** Runners print the place of a failure, and often its line or what it expected. */
function signsOf(edit: TestEdit, lost: readonly string[], log: string, printed: string): number {
  const { file, line, removed, added } = edit;
  const places = [...log.matchAll(new RegExp(`${asPattern(basename(file))}(?::|", line )(\\d+)`, "g"))];
  const isPointedAt = places.some(([, at]) => Number(at) >= line && Number(at) < line + removed.length);
  const [old = "", fresh] = [removed, added].map((lines) => tokensOf(withoutComments(lines).join("\n")).join(" "));
  const titles = [removed, added].map((lines) => (lines.length === 1 ? titleIn(lines.join()) : undefined));
  const isRetitled =
    titles.every(Boolean) && removed.join().replace(`${titles[0]}`, "") === added.join().replace(`${titles[1]}`, "");
  if (isRetitled) return -16;

  const isRespelt = old === fresh;
  const isPrinted = old.length > 8 && printed.includes(old);
  const signs = [isPointedAt, isPointedAt, isPrinted, removed.length > 0, removed.some((each) => ASSERTS.test(each))];
  return isRespelt ? -8 : signs.filter(Boolean).length + (lost.some((value) => log.includes(value)) ? 4 : 0);
}

/** With the old and the new text, from shortly before they differ. `subject` is the file that has been named. */
export function describeEdit({ file, removed, added }: TestEdit, subject: string | undefined): string {
  const code = [removed, added].map(withoutComments);
  const shown = code.flat().join("").trim() === "" ? [removed, added] : code;
  const [old = "", fresh = ""] = shown.map((lines) => lines.join(" ").replace(/\s+/g, " ").trim());
  const where = file === subject ? "" : ` in ${plain(file)}`;
  if (old === "" && fresh === "") return `${file === subject ? "its file" : plain(file)} has changed`;
  if (old === "") return `${quote(fresh, SHOWN)} was added${where}`;
  if (old === fresh) return `${quote(old, SHOWN)} was moved${where}`;
  if (fresh === "") return `${quote(old, SHOWN)} was taken out${where.replace(" in", " of")}`;

  let same = 0;
  while (same < old.length && old[same] === fresh[same]) same++;
  const from = Math.max(old.length, fresh.length) > SHOWN && same > CONTEXT ? same - CONTEXT : 0;
  const [then, now] = [old, fresh].map((text) => quote((from > 0 ? "…" : "") + text.slice(from), SHOWN));
  return `${then} is now ${now}${where}`;
}
