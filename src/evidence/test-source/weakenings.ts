import { type Declared, isTest, readTests, type TestScope } from "./declared.ts";
import { Skip } from "./language.ts";
import { append, pairAlike, phrasesOf, share } from "./likeness.ts";
import { hasTestName, isTestData } from "./paths.ts";
import { type Revision, type TestTrace, trace } from "./trace.ts";

/** Texts have LF line ends. Undefined means that there is no such file. */
export interface FileChange {
  readonly path: string;
  readonly before: string | undefined;
  readonly after: string | undefined;
}

export interface Weakening {
  readonly kind: "deleted" | "skipped" | "focused" | "emptied";
  readonly file: string;
  /** Undefined when it is about the whole file. */
  readonly test?: string;
  /** Set if it is skipped only under a condition, or deleted where new or changed tests call much the same. */
  readonly mayLiveOn?: true;
}

/** Takes all the changes of a piece of work at once, since a test may have moved between files. */
export function weakenings(changes: readonly FileChange[]): Weakening[] {
  const removed = changes.filter(({ before, after }) => before !== undefined && after === undefined);
  const added = changes.filter(({ before, after }) => before === undefined && after !== undefined);
  const hidden = renamedOutOfSight(removed, added);

  const revisions = changes.flatMap(({ path, before, after }) => {
    const old = readTests(path, before);
    const now = readTests(path, after);
    return old && now && !hidden.has(path) ? [{ path, before: old, after: now }] : [];
  });
  const traced = trace(revisions);
  const removedPaths = new Set(removed.map(({ path }) => path));
  const read = new Set(revisions.filter(({ before }) => before.tests.length > 0).map(({ path }) => path));

  return [
    ...revisions.flatMap((revision) => [
      ...deleted(revision, removedPaths.has(revision.path), traced),
      ...marked(revision, traced),
      ...emptied(revision, traced),
    ]),
    ...deletedUnread(
      removed.filter(({ path }) => !read.has(path)),
      added,
    ),
  ];
}

/** Calls that only judge a result. */
const CHECKS = /^(assert|expect|to[A-Z]|\w*[eE]qual|ok$|Fatal|Error|raises$)/;

function about({ file, name, parent }: TestScope, kind: Weakening["kind"]): Weakening {
  return parent ? { kind, file, test: name } : { kind, file };
}

function deleted({ path, before, after }: Revision, isRemoved: boolean, { lost }: TestTrace): Weakening[] {
  const gone = new Set<TestScope | undefined>(before.tests.filter((test) => lost.has(test) && test.skip !== Skip.todo));
  const isMostlyGone = gone.size * 2 > before.tests.filter(({ skip }) => skip !== Skip.todo).length;
  if (isRemoved && isMostlyGone) return [{ kind: "deleted", file: path }];

  const known = new Set(before.tests.map(({ body }) => body.join("\0")));
  const fresh = gone.size > 0 ? after.tests.filter(({ body, asserts }) => asserts && !known.has(body.join("\0"))) : [];
  const enough = fresh.some(({ name }) => !before.tests.some((test) => test.name === name)) ? 0.3 : 0.5;
  const called = new Set(fresh.flatMap(({ calls }) => [...calls]));
  return before.tests
    .filter((test) => gone.has(test) && !gone.has(test.parent))
    .map((test) => {
      const calls = new Set([...test.calls].filter((call) => !CHECKS.test(call)));
      return { ...about(test, "deleted"), ...(share(calls, called) > enough && { mayLiveOn: true as const }) };
    });
}

/** New skips and focuses, each reported where its mark stands. */
function marked(revision: Revision, traced: TestTrace): Weakening[] {
  const pasts = pastsOf(revision, traced);

  return revision.after.scopes.flatMap((scope) => {
    const past = pasts.get(scope) ?? [];
    const isSkipped = scope.skip > (scope.parent?.skip ?? Skip.never);
    const wasRun =
      past.length > 0 ? past.some(({ skip }) => skip < Math.min(scope.skip, Skip.todo)) : scope.skip === Skip.always;
    const isSometimes = scope.skip === Skip.sometimes && isTest(scope);
    const isFocused = scope.focused && !scope.parent?.focused;
    const wasFocused = past.length > 0 && past.every(({ focused }) => focused);

    return [
      ...(isSkipped && wasRun
        ? [{ ...about(scope, "skipped"), ...(isSometimes && { mayLiveOn: true as const }) }]
        : []),
      ...(isFocused && !wasFocused ? [about(scope, "focused")] : []),
    ];
  });
}

/** What each scope was before: the origins of the tests in it or, if it has none, the scope that had its place. */
function pastsOf({ before, after }: Revision, { origins }: TestTrace): Map<TestScope, TestScope[]> {
  const pasts = new Map<TestScope, TestScope[]>();
  for (const test of after.tests) {
    const origin = origins.get(test);
    for (let scope: TestScope | undefined = test; origin && scope; scope = scope.parent) {
      append(pasts, scope, origin);
    }
  }

  const places = new Map(before.scopes.map((scope) => [scope.address, scope]));
  for (const scope of after.scopes) {
    const place = places.get(scope.address);
    if (place && !pasts.has(scope) && (scope.parent || hasTestName(scope.file))) pasts.set(scope, [place]);
  }
  return pasts;
}

function emptied({ before, after }: Revision, { origins }: TestTrace): Weakening[] {
  const helpersGained = after.helperAssertions > before.helperAssertions;
  const mayDelegate = (test: Declared, origin: Declared) =>
    [...test.calls].some((call) => helpersGained || !origin.calls.has(call));

  return after.tests
    .filter((test) => {
      const origin = origins.get(test);
      return origin?.asserts && !test.asserts && test.skip < Skip.todo && !mayDelegate(test, origin);
    })
    .map((test) => about(test, "emptied"));
}

/** Removed files with a test's name in which we read no tests, unless they were renamed. */
function deletedUnread(removed: readonly FileChange[], added: readonly FileChange[]): Weakening[] {
  const files = removed.filter((change) => isNamedTest(change) && change.before?.trim());
  const renamed = renames(files, added.filter(isNamedTest));
  return files.filter((change) => !renamed.has(change)).map(({ path }) => ({ kind: "deleted", file: path }));
}

/** New paths of test files that stay in a test folder under a name that runners pass over. Cargo takes any name. */
function renamedOutOfSight(removed: readonly FileChange[], added: readonly FileChange[]): Set<string> {
  const unnamed = added.filter(({ path }) => !hasTestName(path) && !/\.rs$|(^|\/)__tests__\//.test(path));
  return new Set([...renames(removed.filter(isNamedTest), unnamed).values()].map(({ path }) => path));
}

function isNamedTest({ path }: FileChange): boolean {
  return hasTestName(path) && !isTestData(path);
}

const COMPARED_LENGTH = 20_000;

function renames(removed: readonly FileChange[], added: readonly FileChange[]): Map<FileChange, FileChange> {
  const nameOf = ({ path }: FileChange) => path.slice(path.lastIndexOf("/") + 1);
  const namesakes = new Map(added.map((change) => [nameOf(change), change]));
  const moves = removed.flatMap((change): [FileChange, FileChange][] => {
    const namesake = namesakes.get(nameOf(change));
    return namesake ? [[change, namesake]] : [];
  });

  const others = removed.filter((change) => !namesakes.has(nameOf(change)));
  const phrases = ({ before, after }: FileChange) =>
    phrasesOf((before ?? after ?? "").slice(0, COMPARED_LENGTH).split(/\W+/));
  return new Map([...moves, ...(pairAlike(others, added, phrases) ?? [])]);
}
