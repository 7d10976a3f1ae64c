/** Merges the integration branch into a task's files. All is worked out in git's objects, and logged, before a file is touched. */

import { join } from "node:path";
import type { Conflict, Merge } from "../../tasks/events.ts";
import type { Task } from "../../tasks/task.ts";
import { orUndefined } from "../../text/errors.ts";
import { listOf, plain } from "../../text/plain.ts";
import { submodulesOf } from "../../tree/submodules.ts";
import { track } from "../../tree/write.ts";
import { stagesOnContracts } from "../../workflow/routes.ts";
import { git } from "../../workspace/git.ts";
import { commitTree, mergeCommit, moveBranch, soundTip, tipOf } from "../commit.ts";
import { conclude, type Run, record } from "../context.ts";
import { TaskFiles } from "../files.ts";
import { diffDigest } from "../git.ts";
import type { Integration } from "./integration.ts";

export function assertCanMerge(root: string): void {
  const [, major = 0, minor = 0] = /(\d+)\.(\d+)/.exec(git(root, ["version"]))?.map(Number) ?? [];
  if (major * 1000 + minor < 2038)
    throw new Error(`A forest needs git 2.38 or later, and this is ${major}.${minor}. Upgrade git.`);
}

export function beginMerge(run: Run, integration: Integration): void {
  const { task, files, repo } = run;
  const { root } = repo.worktree;
  const { tip: base, rested, names } = integration.arrivalsFor(task);
  const from = files.latest.tree;
  const work = commitTree(root, from, [task.base], "The task's work\n");
  const { tree, conflicts } = merged(root, work, base);
  const subject = `Merge ${listOf(names)} into task ${task.id}`;
  const isBegun = (name: string) => task.milestones.has(name) || task.results.has(name);

  const commit = mergeCommit(run, soundTip(run, tipOf(run)), base, subject);
  git(root, ["update-ref", pendingRef(task), commitTree(root, tree, [work, commit], "A merge that is under way\n")]);

  const hadWork = files.latest.changed.length > 0 || task.merged?.isAbsorbed === true;
  conclude(run, {
    type: "merging",
    base,
    commit,
    subject,
    from,
    tree,
    tasks: names,
    conflicts,
    isSame: diffDigest(root, task.base, from) === diffDigest(root, base, tree),
    isAbsorbed: hadWork && files.between(base, tree).length === 0,
    contracts: rested,
    reopens: rested.length > 0 ? stagesOnContracts(task.contract).filter(isBegun) : [],
    checks: integration.checksFor(task),
  });
}

/** Keeps git from collecting what a merge needs. */
const pendingRef = ({ id }: Task) => `refs/holdstrue/merging/${id}`;

/** It can be cut short anywhere, and called again. */
export function endMerge(run: Run, { from, tree, commit, base }: Merge): void {
  const { task, files, repo } = run;
  const { root } = repo.worktree;
  const found = files.look().tree;
  const incoming = files.between(from, tree);
  const [notAsBefore, notAsMerged] = [from, tree].map((each) => new Set(files.between(each, found)));
  const isEdited = (path: string) => Boolean(notAsBefore?.has(path) && notAsMerged?.has(path));

  if (incoming.some(isEdited)) {
    // A person has been at these files since a crash, so the merge is undone, and made again from what they left.
    files.apply(tree, from, (path) => !notAsMerged?.has(path));
    files.look();
    record(run, { type: "merged", strays: [], displaced: [], isAbandoned: true });
  } else {
    const displaced = files.apply(from, tree);
    moveBranch(run, commit, "the merge", tipOf(run));
    for (const path of [...submodulesOf(root).keys()].filter((each) => incoming.includes(each)))
      orUndefined(() =>
        git(root, ["submodule", "--quiet", "update", "--", `:(literal)${path}`], { filtersFrom: join(root, path) }),
      );

    // The others may ignore what is work here.
    const now = new TaskFiles(repo, base);
    const hidden = now
      .differences(tree, now.latest.tree)
      .filter(([, , hash]) => hash === "")
      .map(([path]) => path);
    track(repo.worktree, hidden);
    const strays = now
      .between(tree, (hidden.length > 0 ? now.look() : now.latest).tree)
      .flatMap((path) =>
        isEdited(path) ? [] : { path, cause: `${path} is not as the merge has it`, isMarked: false },
      );
    record(run, { type: "merged", strays, displaced });
  }
  git(root, ["update-ref", "-d", pendingRef(task)]);
}

/** With the conflicts marked in the tree's files. */
function merged(root: string, ours: string, theirs: string): { tree: string; conflicts: Conflict[] } {
  const args = ["merge-tree", "--write-tree", "-z", "--name-only", ours, theirs];
  const [tree = "", ...fields] = git(root, args, { exitCodes: [0, 1] }).split("\0");
  const paths = fields.slice(0, fields.indexOf(""));
  const remarks = fields.filter((field) => /^CONFLICT \(.+\): /.test(field));
  const causeOf = (path: string) =>
    (remarks.find((remark) => remark.includes(path)) ?? "")
      .replaceAll(` ${ours}`, " this task")
      .replaceAll(` ${theirs}`, " the other tasks");
  const hasMarks = (path: string) =>
    isMarked(orUndefined(() => git(root, ["cat-file", "blob", `${tree}:${path}`])) ?? "");
  return {
    tree,
    conflicts: paths.map((path) => ({ path, cause: plain(causeOf(path).trim(), 400), isMarked: hasMarks(path) })),
  };
}

/** Git names the two sides by their commits, which tells its marks from those that a file has for its own reasons. */
export function isMarked(text: string): boolean {
  return /^(<{7,}|>{7,}) [\da-f]{40}/m.test(text);
}
