/** Whether a check reads a task's worktree: it must do otherwise when the code that its tests import is spoilt. */
import { readFileSync, writeFileSync } from "node:fs";
import { basename, dirname, extname, join } from "node:path";
import type { Check } from "../../config/config.ts";
import type { Receipt } from "../../evidence/checks/receipt.ts";
import { execute } from "../../evidence/checks/run.ts";
import { filesBehind } from "../../evidence/project/behind.ts";
import { isFailure } from "../../evidence/reports/tally.ts";
import { hasTestName, servesTests } from "../../evidence/test-source/paths.ts";
import { orUndefined } from "../../text/errors.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { isPlainFile } from "../../tree/kinds.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { setAside } from "../commit.ts";
import type { Run } from "../context.ts";

/** Kept while files are spoilt, so that they are mended after a crash. */
interface Spoilt {
  readonly version: 1;
  readonly files: readonly (readonly [path: string, base64: string])[];
}

interface Suspects {
  readonly tests: readonly string[];
  /** What those import, as far as names show. */
  readonly imported: readonly string[];
  /** Code in other languages, whose tests the check may run instead. */
  readonly foreign: readonly string[];
}

const FILE = "spoilt.json";
const NO_CODE = ") holdstrue is finding out whether the checks read this file, and will put it back (\n";
/** A compiler of other languages is given its files, and does not go looking for them. */
const LOOKED_UP = /\.(py|[cm]?[jt]sx?)$/;
const FOREIGN = /\.(go|rs|java|kt|scala|rb|php|cs|swift|c|cc|cpp|exs?|hs|lua|dart|zig)$/;
const SETS_UP = /(^|\/)(setup|noxfile|manage)\.py$|\.config\.\w+$|\.d\.[cm]?ts$|(^|\/)\./;
const MAX_TESTS_READ = 200;
const MAX_SPOILT = 500;

/** A file that the check should read and does not, if there is one. `base` is its run on the files as they are. */
export async function unreadBy(run: Run, check: Check, base: Receipt): Promise<string | undefined> {
  const { tests, imported, foreign } = suspectsOf(run.repo, check, run.files.latest.present);
  const reads = (paths: readonly string[]) => doesOtherwise(run, check, base, paths);
  if (imported.length === 0 || (await reads(imported))) return undefined;

  const runsOtherTests = foreign.length > 0 && !(await reads(tests)) && (await reads(foreign));
  return runsOtherTests ? undefined : (imported.find((path) => path.endsWith(".py")) ?? imported[0]);
}

function suspectsOf({ worktree }: Repo, check: Check, present: Scan): Suspects {
  const disk = filesOnDisk(worktree.root);
  const matching = (pattern: RegExp) =>
    present.files.paths.filter((path) => pattern.test(path) && isPlainFile(present.hashOf(path)));
  const code = matching(LOOKED_UP);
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
  const imported = code.filter(
    (path) => !servesTests(path) && !SETS_UP.test(path) && !behind.includes(path) && named.has(nameOf(path)),
  );
  return { tests, imported: imported.slice(0, MAX_SPOILT), foreign: matching(FOREIGN).slice(0, MAX_SPOILT) };
}

async function doesOtherwise(run: Run, check: Check, base: Receipt, paths: readonly string[]): Promise<boolean> {
  const { repo, files, signal } = run;
  const { tree } = files.latest;
  const seen = new AbortController();
  try {
    spoil(repo, paths);
    const { exitCode, tests } = await execute(repo, repo.worktree.root, check, {
      signal: AbortSignal.any([signal, seen.signal]),
      onCase: ({ outcome }) => base.outcome === "passed" && isFailure(outcome) && seen.abort(),
    });
    const counts = [tests, base.tests].map((each) => `${each?.passed} ${each?.failed}`);
    return seen.signal.aborted || exitCode !== base.exitCode || (tests !== undefined && counts[0] !== counts[1]);
  } finally {
    mendSpoilt(repo);
    // What the check has built from spoilt files is no work.
    if (files.look().tree !== tree) setAside(run, tree, "a trial of the checks");
  }
}

/** Files are spoilt and mended in place, since an installer may have made hard links to them. */
function spoil({ evidenceStore, worktree }: Repo, paths: readonly string[]): void {
  const files = paths.map((path) => [path, readFileSync(join(worktree.root, path), "base64")] as const);
  const spoilt: Spoilt = { version: 1, files };
  if (!evidenceStore.writeRecord(FILE, spoilt)) throw new Error(`${evidenceStore.folders[0]} cannot be written.`);

  for (const path of paths) writeFileSync(join(worktree.root, path), NO_CODE);
}

/** A file that someone has written since stays as it is. */
export function mendSpoilt({ evidenceStore, worktree }: Repo): void {
  const spoilt = evidenceStore.readRecord<Spoilt>(FILE, 1);
  if (!spoilt) return;

  for (const [path, base64] of spoilt.files) {
    const file = join(worktree.root, path);
    const text = orUndefined(() => readFileSync(file, "utf8"));
    if (text === NO_CODE || text === "") writeFileSync(file, base64, "base64");
  }
  evidenceStore.remove(FILE);
}
