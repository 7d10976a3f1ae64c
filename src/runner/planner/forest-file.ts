/** From a forest file to its log. The file is the person's, and the log takes what it says each time that it changes. */

import { relative, resolve } from "node:path";
import type { Opened } from "../../cli/tasks/task.ts";
import { sourceAt } from "../../cli/terminal/input.ts";
import type { Source } from "../../config/cache.ts";
import { MAX_YAML_BYTES } from "../../config/yaml.ts";
import { callerIn } from "../../hosts/caller.ts";
import { catalogueOf } from "../../session/open-repo.ts";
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
import type { Plan } from "../../tasks/forest/plan.ts";
import type { Repo } from "../../tree/repo.ts";
import { readPlan } from "../../workflow/forest/read.ts";
import { objectionToRevision } from "../../workflow/forest/revision.ts";
import { realPath, statOf } from "../../workspace/files.ts";
import type { Worktree } from "../../workspace/repository.ts";
import { shown } from "../../workspace/user-files.ts";
import { baseOf, branchFor } from "../definition.ts";
import { vetUseCases } from "../forest/definitions.ts";
import { notify } from "../notify.ts";

const isId = (written: string) => /^f[\da-z]{0,7}$/i.test(written.trim());

function isPath(written: string): boolean {
  return /[./\\]/.test(written) || (!/^[ft][\da-z]{7}$/.test(written) && statOf(written)?.isFile() === true);
}

/** Whether a word on the command line is a forest's id or file, and so no task's id. */
export function namesForest(written: string): boolean {
  return isId(written) || isPath(written);
}

/** As a forest's log names a file. */
export function fileName({ root }: Worktree, written: string): string {
  const path = realPath(resolve(written));
  return path.startsWith(`${root}/`) ? relative(root, path) : path;
}

function planIn(repo: Repo, file: string): Plan {
  const path = resolve(repo.worktree.root, file);
  return planFrom(repo, sourceAt(path, MAX_YAML_BYTES, shown(path)));
}

export function planFrom({ worktree, config }: Repo, source: Source): Plan {
  if (config.problem) throw new Error(config.problem);
  return readPlan(source, { checks: config.checks, workflows: catalogueOf(worktree, config).names });
}

function latestFrom({ database }: Opened, file: string): Forest | undefined {
  for (const id of idsOf(database, "f", "all")) {
    const forest = loadForest(database, id);
    if (forest.file === file) return forest;
  }
  return undefined;
}

export function findForest(opened: Opened, written: string): Forest {
  const { database, worktree } = opened;
  if (!isPath(written)) return loadForest(database, findId(database, "f", written));

  const forest = latestFrom(opened, fileName(worktree, written));
  if (!forest) throw new Error(`No forest was made from ${written}. \`holdstrue plan ${written}\` makes one.`);
  return forest;
}

/** As `findForest`, but a file gets a new one if it has none, or none that could go on with what it now says. */
export function forestFor(opened: Opened, repo: Repo, written: string): Forest {
  if (!isPath(written)) return findForest(opened, written);

  const { database, store, worktree } = opened;
  const file = fileName(worktree, written);
  const [plan, known] = [planIn(repo, file), latestFrom(opened, file)];
  const isSpent = (forest: Forest) =>
    forest.cancelled ||
    (forestCardOf(database, store, forest).status === "done" &&
      objectionToRevision(forest, loadMembers(database, forest), plan) !== undefined);
  return known && !isSpent(known) ? known : plant(opened, repo, newId("f"), file, { plan });
}

export function plant({ database }: Opened, repo: Repo, id: string, file: string, proposal: Proposal): Forest {
  vetPlan(repo, file, proposal.plan);
  const origin = { file, branch: branchFor(repo, id, proposal.plan.title) };
  const forest = createForest(database, id, callerIn(repo.worktree), origin, proposal);
  notify(database, repo, id, "gate");
  return forest;
}

function vetPlan(repo: Repo, file: string, plan: Plan, isBegun = false): void {
  if (!isBegun) baseOf(repo, plan.base, `${file}: the base`);
  vetUseCases(repo, catalogueOf(repo.worktree, repo.config), plan, file);
}

/** What the file says, if that is not the forest's latest plan. Where the file is not, the log's plan stands. */
export function editedPlan(repo: Repo, forest: Forest): Plan | undefined {
  if (forest.cancelled || !statOf(resolve(repo.worktree.root, forest.file))) return undefined;

  const plan = planIn(repo, forest.file);
  return isSame(plan, planOf(forest)) ? undefined : plan;
}

/** Puts a plan before the person. The caller holds the forest, so no task begins meanwhile. */
export function propose({ database }: Opened, repo: Repo, forest: Forest, proposal: Proposal): void {
  const objection = objectionToRevision(forest, loadMembers(database, forest), proposal.plan);
  if (objection) throw new Error(`${forest.file}: ${objection}`);

  vetPlan(repo, forest.file, proposal.plan, forest.base !== undefined);
  appendToForest(database, forest, callerIn(repo.worktree), () => [{ type: "planned", ...proposal }]);
  if (isAtGate(forest)) notify(database, repo, forest.id, "gate");
}

export function takeEdits(opened: Opened, repo: Repo, forest: Forest): void {
  const plan = editedPlan(repo, forest);
  if (plan) propose(opened, repo, forest, { plan });
}
