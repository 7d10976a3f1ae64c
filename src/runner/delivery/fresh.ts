/** Runs the checks on a fresh checkout of a task's work, where the worktree has something that such a checkout would lack. */
import { rmSync } from "node:fs";
import { basename, join } from "node:path";
import { refusalIn } from "../../evidence/checks/diagnosis.ts";
import { isCache, isCode } from "../../evidence/checks/own-files.ts";
import { runCheck } from "../../evidence/checks/run.ts";
import { judge } from "../../evidence/checks/standing.ts";
import { describe } from "../../evidence/text.ts";
import { EvidenceStore } from "../../store/evidence-store.ts";
import { mainStages } from "../../tasks/contract.ts";
import type { StageFault } from "../../tasks/events.ts";
import { requiredChecks } from "../../tasks/task.ts";
import { listOf } from "../../text/plain.ts";
import type { Repo } from "../../tree/repo.ts";
import { isLockFile, isRebuilt } from "../../tree/snapshots/rebuilt.ts";
import { git } from "../../workspace/git.ts";
import { type Worktree, worktreeAt } from "../../workspace/repository.ts";
import { commitTree } from "../commit.ts";
import type { Run } from "../context.ts";
import { TaskFiles } from "../files.ts";
import { emptyFolders, keptOffIn, noteRemade, strayFiles } from "../made.ts";
import { isLeftFromBase } from "../preflight/red-base.ts";
import { variablesFor } from "../preflight/variables.ts";
import { setUpNext } from "../preparations.ts";

/** The latest work that passed, with the checks that it passed. */
interface Passed {
  readonly version: 1;
  readonly key: string;
}

const FILE = "fresh.json";
const MANIFEST = /(^|\/)(package\.json|pyproject\.toml|setup\.(py|cfg)|requirements[^/]*\.txt)$/;

export async function checkFresh(run: Run): Promise<StageFault | undefined> {
  const { task, repo, files, signal, watcher } = run;
  const { tree } = files.latest;
  const key = JSON.stringify([tree, task.checks, repo.config.setup]);
  if (requiredChecks(task).length === 0 || repo.evidenceStore.readRecord<Passed>(FILE, 1)?.key === key)
    return undefined;

  const lacking = notInCommit(run);
  if (lacking.length === 0) return undefined;

  watcher.onProgress("the checks, in a fresh checkout");
  const fault = await inFreshCheckout(run, async (fresh) => {
    const failure = await failureIn(fresh, lacking);
    noteRemade(repo, fresh.repo.worktree.root, lacking);
    return failure;
  });
  const passed: Passed = { version: 1, key };
  if (!fault && !signal.aborted) repo.evidenceStore.writeRecord(FILE, passed);
  return signal.aborted ? undefined : fault;
}

/** Logs are left out, since an agent writes many and no check rests on one. */
function notInCommit(run: Run): string[] {
  const { repo, files } = run;
  const { present, leftOut } = files.latest;
  return [
    ...strayFiles(repo, present).filter((path) => !path.endsWith(".log")),
    ...keptOffIn(repo, leftOut),
    ...emptyFolders(repo, present).map((folder) => `${folder}/`),
    ...outlivingBuilds(run),
    // What the set-up installed for the base may be more than it would install now.
    ...(changesPackages(run) ? ["the packages of the base"] : []),
  ];
}

/** A build seldom removes what it once made from a file that has gone. */
function outlivingBuilds({ task, files }: Run): string[] {
  const { tree, present } = files.latest;
  const hasRemoved = files.differences(task.base, tree).some(([path, , hash]) => hash === "" && isCode(path));
  const mayBeBuilt = (path: string) => !path.startsWith(".") && !isRebuilt(path, false) && !isCache(path);
  return hasRemoved ? present.files.ignored.filter(mayBeBuilt) : [];
}

function changesPackages({ repo, files }: Run): boolean {
  return (
    repo.config.setup !== undefined && files.latest.changed.some((path) => isLockFile(path) || MANIFEST.test(path))
  );
}

const placeFor = ({ root }: Worktree) => `${root}.fresh`;

/** `worktree` is the task's own. A runner that was killed leaves its fresh checkout behind. */
export function removeFreshCheckout(worktree: Worktree): void {
  const place = placeFor(worktree);
  for (const folder of [place, join(worktree.commonDir, "worktrees", basename(place))])
    rmSync(folder, { recursive: true, force: true });
}

async function inFreshCheckout(run: Run, work: (fresh: Run) => Promise<StageFault | undefined>) {
  const { task, repo, files } = run;
  const { root } = repo.worktree;
  const place = placeFor(repo.worktree);

  removeFreshCheckout(repo.worktree);
  try {
    const commit = commitTree(root, files.latest.tree, [task.base], "The task's work\n");
    git(root, ["worktree", "add", "--quiet", "--detach", place, commit]);
    const worktree = worktreeAt(place);
    if (!worktree) throw new Error(`git made no worktree in ${place}.`);

    const own: Repo = { ...repo, worktree, evidenceStore: new EvidenceStore(worktree), variables: undefined };
    return await work({ ...run, repo: own, files: new TaskFiles(own, task.base) });
  } finally {
    removeFreshCheckout(repo.worktree);
  }
}

async function failureIn(fresh: Run, lacking: readonly string[]): Promise<StageFault | undefined> {
  const { task, files, signal } = fresh;
  const withVariables = () => ({ ...fresh.repo, variables: variablesFor(fresh.repo, task, files.latest.present) });
  for (let state: Awaited<ReturnType<typeof setUpNext>> = "ran"; state !== "ready" && !signal.aborted; ) {
    state = await setUpNext({ ...fresh, repo: withVariables() }, mainStages(task.contract).at(-1));
    if (typeof state === "object") return failedSetup(fresh, state);
  }

  const repo = withVariables();
  for (const check of repo.config.checks.filter(({ name }) => requiredChecks(task).includes(name))) {
    const ran = await runCheck(repo, check, Number.POSITIVE_INFINITY, {
      by: { kind: "task", session: task.id },
      signal,
    });
    const standing = ran && judge(repo, ran.after).standingOf(check);
    if (!standing || ran.receipt.outcome === "passed" || isLeftFromBase(fresh, standing)) continue;

    const cause = `in a fresh checkout, check ${check.name} ${describe(standing)}. The commit lacks ${listOf(lacking, 8)}`;
    const advice =
      "Git ignores those files, or they are empty folders. Bring what is needed into the commit, as by a change to .gitignore, or do without it.";
    return { type: "test", cause, detail: `${ran.receipt.excerpt}\n${advice}` };
  }
  return undefined;
}

/** It passed for the base, so a change to the packages is the likely cause, unless a service was out of reach. */
function failedSetup(fresh: Run, fault: StageFault): StageFault {
  const cause = `in a fresh checkout, ${fault.cause}`;
  const isAgents = changesPackages(fresh) && !refusalIn(`${cause}\n${fault.detail ?? ""}`);
  return isAgents ? { type: "test", cause, detail: fault.detail } : { ...fault, cause, guessed: true };
}
