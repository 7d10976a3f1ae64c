/** The tests that the work has deleted, skipped or emptied, as their text shows. */
import { plain, quote } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { askGit } from "../../workspace/git.ts";
import { readTests } from "../test-source/declared.ts";
import { isTestPath, mayDeclareTests } from "../test-source/paths.ts";
import { type Weakening, weakenings } from "../test-source/weakenings.ts";
import type { Finding } from "./findings.ts";
import type { Past } from "./past.ts";

const MAX_TEST_FILES = 3000;
const MAX_SEARCHED = 50;

const WEAKENED: Readonly<Record<Weakening["kind"], string>> = {
  deleted: "was deleted",
  skipped: "is newly skipped",
  focused: "is marked to run alone, which skips the others",
  emptied: "no longer asserts anything",
};

export function findingOf({ kind, file, test }: Weakening): Finding {
  const subject = test === undefined ? `the test file ${plain(file)}` : `the test ${quote(test)} in ${plain(file)}`;
  return { kind, file, message: `${subject} ${WEAKENED[kind]}` };
}

export function weakeningsIn(repo: Repo, past: Past): { weakened: Weakening[]; unread: number } {
  const { changes, before, after } = past;
  const isWanted = (path: string) => mayDeclareTests(path) || isTestPath(path);
  // A test that has moved is looked for under any name, so every new file that has the same content counts.
  const gone = new Set(changes.flatMap(([path, old, fresh]) => (fresh === "" && isWanted(path) ? old : [])));
  const all = changes.filter(([path, , fresh]) => isWanted(path) || gone.has(fresh)).map(([path]) => path);
  const paths = all.slice(0, MAX_TEST_FILES);
  past.fetch(paths);

  const present = new Set(changes.filter(([, , fresh]) => fresh !== "").map(([path]) => path));
  const texts = paths.map((path) => ({
    path,
    before: before.read(path),
    after: present.has(path) ? after.read(path) : undefined,
  }));
  return { weakened: withDuplicates(repo, past, weakenings(texts)), unread: all.length - paths.length };
}

/** A deleted test that stands word for word in another file may have been a duplicate. */
function withDuplicates({ worktree, deadline }: Repo, { before, after }: Past, all: Weakening[]): Weakening[] {
  const deleted = all
    .filter(({ kind, test, mayLiveOn }) => kind === "deleted" && test && !mayLiveOn)
    .slice(0, MAX_SEARCHED);
  if (deleted.length === 0) return all;

  const patterns = deleted.flatMap(({ test = "" }) => ["-e", test]);
  const found = askGit(worktree.root, ["grep", "-lIFz", ...patterns], { deadline })?.split("\0") ?? [];
  const files = found.filter(mayDeclareTests).slice(0, MAX_SEARCHED);
  const others = files.flatMap((file) => readTests(file, after.read(file))?.tests ?? []);

  return all.map((each) => {
    const own = deleted.includes(each) ? readTests(each.file, before.read(each.file))?.tests : undefined;
    const bodies = own?.filter(({ name }) => name === each.test).map(({ body }) => body.join("\0"));
    const hasTwin = others.some(
      ({ file, name, body }) => file !== each.file && name === each.test && bodies?.includes(body.join("\0")),
    );
    return hasTwin ? { ...each, mayLiveOn: true } : each;
  });
}
