/** From a forest file to its log. The file is the person's, and the log takes what it says each time that it changes. */

import { relative, resolve } from "node:path";
import type { Source } from "../../config/cache.ts";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { callerIn } from "../../hosts/caller.ts";
import { findId, idsOf, newId } from "../../tasks/chain.ts";
import { forestCardOf } from "../../tasks/forest/card.ts";
import {
  appendToForest,
  createForest,
  type Forest,
  isAtGate,
  isSame,
  loadForest,
  type Proposal,
  planOf,
} from "../../tasks/forest/forest.ts";
import { loadMembers } from "../../tasks/forest/members.ts";
import type { ForestPlan } from "../../tasks/forest/plan.ts";
import { checkoutsOf, knownSecrets } from "../../tasks/secrets/known.ts";
import { redactTexts } from "../../tasks/secrets/scan.ts";
import type { Repo } from "../../tree/repo.ts";
import { readPlan } from "../../workflow/forest/read.ts";
import { objectionToRevision } from "../../workflow/forest/revision.ts";
import { realPath, statOf } from "../../workspace/files.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { readNamed } from "../../workspace/user-files.ts";
import { baseOf, branchFor } from "../definition.ts";
import { vetUseCases } from "../forest/definitions.ts";
import { notify } from "../notify.ts";
import { catalogueOf, type Project, type TaskStore } from "../project.ts";

/** Whether a word on the command line is a forest's id or file, and so no task's id. */
export function namesForest(written: string): boolean {
  return /^f[\da-z]{0,7}$/i.test(written.trim()) || isPath(written);
}

function isPath(written: string): boolean {
  if (/[./\\]/.test(written)) return true;

  const isWholeId = /^[ft][\da-z]{7}$/.test(written);
  return !isWholeId && statOf(written)?.isFile() === true;
}

/** A file's name in a forest's log: relative to the worktree if it is in there, and otherwise absolute. */
export function fileName({ root }: Worktree, written: string): string {
  const path = realPath(resolve(written));
  return path.startsWith(`${root}/`) ? relative(root, path) : path;
}

function planIn(repo: Repo, file: string): ForestPlan {
  return planFrom(repo, readNamed(resolve(repo.worktree.root, file), MAX_YAML_BYTES));
}

export function planFrom({ worktree, config }: Repo, source: Source): ForestPlan {
  if (config.problem) throw new Error(config.problem);
  const plan = readPlan(source, { checks: config.checks, workflows: catalogueOf(worktree, config).names });
  // As the log will have it, or the file would always seem edited.
  return redactTexts(plan, knownSecrets(checkoutsOf(worktree)));
}

function latestFrom({ database }: TaskStore, file: string): Forest | undefined {
  for (const id of idsOf(database, "f", "all")) {
    const forest = loadForest(database, id);
    if (forest.file === file) return forest;
  }
  return undefined;
}

export function findForest(tasks: TaskStore, written: string): Forest {
  const { database, worktree } = tasks;
  if (!isPath(written)) return loadForest(database, findId(database, "f", written));

  const forest = latestFrom(tasks, fileName(worktree, written));
  if (!forest) throw new Error(`No forest was made from ${written}. \`holdstrue plan ${written}\` makes one.`);
  return forest;
}

/** As `findForest`, but a file gets a new one if it has none, or none that could go on with what it now says. */
export function forestFor(project: Project, written: string): Forest {
  if (!isPath(written)) return findForest(project, written);

  const file = fileName(project.worktree, written);
  const plan = planIn(project.repo, file);
  const known = latestFrom(project, file);
  return known && canGoOn(project, known, plan) ? known : newForest(project, newId("f"), file, { plan });
}

function canGoOn({ database, store }: TaskStore, forest: Forest, plan: ForestPlan): boolean {
  if (forest.cancelled) return false;
  if (forestCardOf(database, store, forest).status !== "done") return true;
  return objectionToRevision(forest, loadMembers(database, forest), plan) === undefined;
}

/** Begins a forest's log, with its first plan at the gate. */
export function newForest(project: Project, id: string, file: string, proposal: Proposal): Forest {
  const { database, repo, worktree } = project;
  vetPlan(repo, file, proposal.plan);

  const origin = { file, branch: branchFor(repo, id, proposal.plan.title) };
  const forest = createForest(database, id, callerIn(worktree), origin, proposal);
  notify(project, id, "gate");
  return forest;
}

function vetPlan(repo: Repo, file: string, plan: ForestPlan, isBegun = false): void {
  if (!isBegun) baseOf(repo, plan.base, `${file}: the base`);
  vetUseCases(repo, catalogueOf(repo.worktree, repo.config), plan, file);
}

/** What the file says, if that is not the forest's latest plan. If the file is missing, the log's plan stands. */
export function editedPlan(repo: Repo, forest: Forest): ForestPlan | undefined {
  if (forest.cancelled || !statOf(resolve(repo.worktree.root, forest.file))) return undefined;

  const plan = planIn(repo, forest.file);
  return isSame(plan, planOf(forest)) ? undefined : plan;
}

/** Puts a plan before the person. The caller has the forest's lock, so no task begins meanwhile. */
export function propose(project: Project, forest: Forest, proposal: Proposal): void {
  const { database, repo, worktree } = project;
  const objection = objectionToRevision(forest, loadMembers(database, forest), proposal.plan);
  if (objection) throw new Error(`${forest.file}: ${objection}`);

  vetPlan(repo, forest.file, proposal.plan, forest.base !== undefined);
  appendToForest(database, forest, callerIn(worktree), () => [{ type: "planned", ...proposal }]);
  if (isAtGate(forest)) notify(project, forest.id, "gate");
}

/** Proposes what the file says, if it has been edited. The caller has the forest's lock. */
export function takeEdits(project: Project, forest: Forest): void {
  const plan = editedPlan(project.repo, forest);
  if (plan) propose(project, forest, { plan });
}
