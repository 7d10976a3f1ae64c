/** What the failures of the earlier tests say. */
import { basename } from "node:path";
import { groupBy } from "../../../basis/memo.ts";
import { plain, quote } from "../../../text/plain.ts";
import type { Trial } from "../../checks/in-copy.ts";
import { unique } from "../../project/files.ts";
import { picksOfEach, type TestSuite } from "../../related/suite.ts";
import { isFailure } from "../../reports/tally.ts";
import { hasTestName } from "../../test-source/paths.ts";
import type { Finding } from "../findings.ts";
import { findingOf } from "../weakened.ts";
import { bareTitlesOf, blamer, describeEdit, titlesOf } from "./blame.ts";
import { titleIn } from "./lines.ts";
import type { TestEdit, TestWork } from "./test-edits.ts";

interface Blamed {
  readonly name: string;
  /** Empty if the runner does not say, and the edit is in no test. */
  readonly file: string;
  readonly edit: TestEdit;
}

const MAX_FAILURES = 200;
/** So many in one file most likely have one cause, and get one line. */
const MAX_IN_FILE = 3;

const failuresOf = ({ cases }: Trial) => cases.filter(({ outcome }) => isFailure(outcome));

const isAmongTests = ({ file, heads, removed }: TestEdit) => hasTestName(file) || [...heads, ...removed].some(titleIn);

/**
 * A test counts only if it does not fail in the same copy as it is now. `unrun` picks the edited files of which the trial
 * says nothing, as their earlier tests did not load.
 */
export function readFailures(
  suites: readonly TestSuite[],
  edits: readonly TestEdit[],
  { present, weakened, earlier }: TestWork,
  trial: Trial,
  control: Trial,
): { found: Finding[]; unrun: (file: string) => boolean } {
  const editOf = blamer(edits, trial.log);
  const failures = failuresOf(trial);
  if (failures.length === 0) {
    // Where tests are counted, what has failed with none named is a compiler or a linter.
    const edit = !trial.passed && control.passed && control.count === 0 ? editOf() : undefined;
    if (!edit) return { found: [], unrun: () => !trial.passed };

    const message = `the tests as they were fail on the new code: ${describeEdit(edit, undefined)}`;
    return { found: [{ kind: "expectation", file: edit.file, message }], unrun: () => false };
  }

  const failsAnyway = new Set(failuresOf(control).map(({ name }) => name));
  const isControlBlind = !control.passed && failsAnyway.size === 0;
  const sorted = failures.toSorted((a, b) => Number(failsAnyway.has(a.name)) - Number(failsAnyway.has(b.name)));
  const names = sorted.slice(0, MAX_FAILURES).map(({ name }) => name);
  const restored = earlier.filter(([path, hash]) => hash !== "" && present.hashOf(path) === "").map(([path]) => path);
  const picks = suites.map((suite) => picksOfEach(suite, names, [...present.files.paths, ...restored]));
  const edited = unique(edits.map(({ file }) => file));
  const hadTest = (file: string, name: string) =>
    edits.some(
      (edit) => edit.file === file && edit.removed.some((line) => titlesOf(name).includes(titleIn(line) ?? "")),
    );
  const placed = names.map((name, index) => {
    const picked = picks.flatMap((each) => each[index] ?? []).map(({ file }) => file);
    const files =
      picked.length > 0 ? picked : edited.filter((file) => name.includes(basename(file)) || hadTest(file, name));
    return { name, files, isBroken: sorted[index]?.outcome === "broken" };
  });

  const isParent = (name: string) =>
    names.some((other) => [`${name}/`, `${name} > `].some((each) => other.startsWith(each)));
  const gone: Finding[] = [];
  const blamed = placed.flatMap(({ name, files: [own], isBroken }): Blamed[] => {
    const edit = isBroken || isControlBlind || failsAnyway.has(name) || isParent(name) ? undefined : editOf(name, own);
    const file = own ?? (edit && isAmongTests(edit) ? edit.file : "");
    const titles = bareTitlesOf(name);
    const weakening = weakened.find(
      (each) =>
        each.file === file && each.kind !== "focused" && (each.test === undefined || titles.includes(each.test)),
    );
    if (edit && weakening?.mayLiveOn) gone.push(findingOf(weakening));
    return edit && !weakening ? [{ name, file, edit }] : [];
  });
  const found = [...new Map(gone.map((each) => [each.message, each])).values(), ...findingsOf(blamed)];

  const isEdited = (name: string) =>
    titlesOf(name).some((title) => edits.some(({ heads }) => heads.join().includes(title)));
  const unrun = placed.filter(
    ({ name, isBroken }) => isBroken || isControlBlind || (failsAnyway.has(name) && isEdited(name)),
  );
  const isAbout = (file: string) =>
    unrun.some(({ files }) => files.length === 0 || files.includes(file) || !hasTestName(file));
  return { found, unrun: (file) => isAbout(file) && !found.some((each) => each.file === file) };
}

function findingsOf(blamed: readonly Blamed[]): Finding[] {
  const groups = [...groupBy(blamed, ({ file }) => file).values()].flatMap((ofFile) => {
    const byEdit = [...groupBy(ofFile, ({ edit }) => edit).values()];
    return byEdit.length > MAX_IN_FILE ? [ofFile] : byEdit;
  });

  return groups.flatMap(([first, ...others]) => {
    if (!first) return [];

    const { name, file, edit } = first;
    const title = titlesOf(name).slice(file.endsWith(".go") ? 1 : -1);
    const more =
      others.length > 0
        ? `, as ${others.length === 1 ? "does 1 other" : `do ${others.length} others`}${file && " there"}`
        : "";
    const place = file === "" ? "" : ` in ${plain(file)}`;
    const message = `the test ${quote(title.join("/"))}${place} fails on the new code as it was${more}: ${describeEdit(edit, file)}`;
    return { kind: "expectation", file: edit.file, message };
  });
}
