/** Whether a check reads a task's worktree: it must do otherwise when the code that its tests import is spoilt. */
import { writeFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { Check } from "../../config/config.ts";
import type { Receipt } from "../../evidence/checks/receipt.ts";
import { execute } from "../../evidence/checks/run.ts";
import { filesBehind } from "../../evidence/project/behind.ts";
import { isFailure } from "../../evidence/reports/tally.ts";
import { hasTestName, servesTests } from "../../evidence/test-source/paths.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { isPlainFile } from "../../tree/kinds.ts";
import { nulSeparated } from "../../tree/paths.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { git } from "../../workspace/git.ts";

/** Kept while files are spoilt, so that they are mended after a crash. */
interface Spoilt {
  readonly version: 1;
  readonly commit: string;
  readonly paths: readonly string[];
}

const FILE = "spoilt.json";
const NO_CODE = ") holdstrue is finding out whether the checks read this file, and will put it back (\n";
/** A compiler of other languages is given its files, and does not go looking for them. */
const LOOKED_UP = /\.(py|[cm]?[jt]sx?)$/;
const SETS_UP = /(^|\/)(setup|noxfile|manage)\.py$|\.config\.\w+$|\.d\.[cm]?ts$|(^|\/)\./;
const MAX_TESTS_READ = 200;
const MAX_SPOILT = 500;

/** The files that the tests import, as far as their names show. */
export function importedCode({ worktree }: Repo, check: Check, present: Scan): string[] {
  const disk = filesOnDisk(worktree.root);
  const code = present.files.paths.filter((path) => LOOKED_UP.test(path) && isPlainFile(present.hashOf(path)));
  const tests = code.filter((path) => hasTestName(path) && path.startsWith(check.cwd)).slice(0, MAX_TESTS_READ);
  const imports = tests.flatMap(
    (path) => disk.read(path)?.match(/(?<=\b(from|import) |require\()['"]?[\w@./-]+/g) ?? [],
  );
  const named = new Set(imports.flatMap((each) => each.split(/['"@./]/)));
  const behind = filesBehind(check, disk);

  const nameOf = (path: string) => {
    const stem = basename(path, extname(path));
    return /^(__init__|index)$/.test(stem) ? basename(dirname(path).replace(/\/(src|lib)$/, "")) : stem;
  };
  return code
    .filter((path) => !servesTests(path) && !SETS_UP.test(path) && !behind.includes(path) && named.has(nameOf(path)))
    .slice(0, MAX_SPOILT);
}

/** The worktree has the files of `commit`, and `base` is the check's run on those. */
export async function readsWorktree(
  repo: Repo,
  check: Check,
  { commit, paths }: Omit<Spoilt, "version">,
  base: Receipt,
  signal: AbortSignal,
): Promise<boolean> {
  const { evidenceStore, worktree } = repo;
  const record: Spoilt = { version: 1, commit, paths };
  if (!evidenceStore.writeRecord(FILE, record)) throw new Error(`${evidenceStore.folders[0]} cannot be written.`);

  const seen = new AbortController();
  try {
    for (const path of paths) writeFileSync(join(worktree.root, path), NO_CODE);
    const { exitCode, tests } = await execute(repo, worktree.root, check, {
      signal: AbortSignal.any([signal, seen.signal]),
      onCase: ({ outcome }) => base.outcome === "passed" && isFailure(outcome) && seen.abort(),
    });
    const counts = [tests, base.tests].map((each) => `${each?.passed} ${each?.failed}`);
    return seen.signal.aborted || exitCode !== base.exitCode || (tests !== undefined && counts[0] !== counts[1]);
  } finally {
    mendSpoilt(repo);
  }
}

/** A file that someone has written since stays as it is. */
export function mendSpoilt({ evidenceStore, worktree }: Repo): void {
  const spoilt = evidenceStore.readRecord<Spoilt>(FILE, 1);
  if (!spoilt) return;

  const disk = filesOnDisk(worktree.root);
  const paths = spoilt.paths.filter((path) => [NO_CODE, ""].includes(disk.read(path) ?? ""));
  const args = [
    "--literal-pathspecs",
    "checkout",
    "--quiet",
    spoilt.commit,
    "--pathspec-from-file=-",
    "--pathspec-file-nul",
  ];
  if (paths.length > 0) git(worktree.root, args, { input: nulSeparated(paths) });
  evidenceStore.remove(FILE);
}
