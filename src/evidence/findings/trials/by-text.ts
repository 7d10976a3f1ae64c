/** What the text of edited tests says, where the earlier ones cannot be run. */
import { groupBy } from "../../../basis/memo.ts";
import { counted } from "../../../text/numbers.ts";
import { plain, quote } from "../../../text/plain.ts";
import type { Finding } from "../findings.ts";
import { ASSERTS, describeEdit } from "./blame.ts";
import { titleIn, tokensOf, valuesIn, withoutComments } from "./lines.ts";
import { isData, type TestEdit } from "./test-edits.ts";

/** What can let an assertion pass, though all of its words stay. */
const SOFTENS = /^(or|\||not|try|catch|except|suppress|recover|(do)?[mM]ock\w*|\w*patch|spyOn|stub\w*)$/;

const MAX_SEARCHED = 100_000;

/** One for each file of tests, and one for all their data. `isTold` picks the tests of which another finding speaks. */
export function findingsByText(
  edits: readonly TestEdit[],
  isTold: (file: string, test?: string) => boolean,
): Finding[] {
  const isMoved = movedBy(edits);
  const testOf = ({ heads }: TestEdit) => heads.map(titleIn).find(Boolean);
  const telling = edits.filter((edit) => !isTold(edit.file, testOf(edit)) && mayExpectLess(edit, isMoved));

  // Fixtures are often made anew all at once.
  return [...groupBy(telling, ({ file }) => (isData(file) ? "" : file)).values()].flatMap(([first, ...others]) => {
    if (!first) return [];

    const { file } = first;
    const test = testOf(first);
    const subject = test === undefined ? plain(file) : `the test ${quote(test)} in ${plain(file)}`;
    const more = others.length > 0 ? `, with ${counted(others.length, "more such edit")}` : "";
    const message = `${subject} was edited, and has not run as it was: ${describeEdit(first, file)}${more}`;
    return { kind: "expectation", file, message };
  });
}

/** Says whether the words of a line are among those that the edits add. In a long text, they must be a line there too. */
function movedBy(edits: readonly TestEdit[]): (line: string) => boolean {
  const wordsOf = (line: string) => tokensOf(line).join(" ");
  const gained = edits.flatMap(({ added }) => added.map(wordsOf)).filter(Boolean);
  const lines = new Set(gained);
  const text = gained.join(" ").slice(0, MAX_SEARCHED);
  return (line) => lines.has(wordsOf(line)) || text.includes(wordsOf(line));
}

function mayExpectLess({ file, removed, added, heads }: TestEdit, isMoved: (line: string) => boolean): boolean {
  if (isData(file)) return removed.length + added.length === 0 || !removed.every(isMoved);

  if ([heads[0], removed[0]].some((line = "") => /^\s*@[\w.]*(skip|xfail)/.test(line))) return false;

  const isCodeLine = (line: string) =>
    withoutComments([line]).length > 0 && titleIn(line) === undefined && !/^\s*(import|from|use) /.test(line);
  const lost = removed.filter((line) => isCodeLine(line) && !isMoved(line));
  const [old = [], fresh = []] = [removed, added].map((lines) => tokensOf(lines.filter(isCodeLine).join("\n")));
  const isInTest = heads.some((head) => titleIn(head) !== undefined);
  const addsTest = added.some((line) => titleIn(line) !== undefined);
  if (
    !addsTest &&
    fresh.some((token) => SOFTENS.test(token) && !old.includes(token)) &&
    (removed.length > 0 ? isInTest : /try|mock|patch|spy|stub|suppress|recover/i.test(added.join()))
  )
    return true;

  const isKept = (line: string) => isSubsequence(tokensOf(line), fresh);
  const losesValue = (line: string) => valuesIn(line).some((value) => !isKept(value));
  return lost.some((line) => (ASSERTS.test(line) ? !isKept(line) : isInTest && losesValue(line)));
}

function isSubsequence(tokens: readonly string[], whole: readonly string[]): boolean {
  let found = 0;
  for (const token of whole) if (token === tokens[found]) found++;
  return found >= tokens.length;
}
