/** Makes a new task's definition. Everything that can be wrong with a task is found here, before anything runs. */

import { CONFIG_FILE, type Config } from "../config/config.ts";
import { DEFAULT_LIMITS, type Limits } from "../config/limits.ts";
import { suggestion } from "../config/suggestion.ts";
import { AUDITOR, has, mainStages } from "../tasks/contract.ts";
import type { TaskDefinition } from "../tasks/events.ts";
import type { TaskRequest } from "../tasks/request.ts";
import { requiredChecks } from "../tasks/task.ts";
import { counted } from "../text/numbers.ts";
import { quote } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import type { Repo } from "../tree/repo.ts";
import { assertSpelling } from "../workflow/correction.ts";
import { askGit } from "../workspace/git.ts";
import { gitOf } from "../workspace/git-queries.ts";
import type { Catalogue } from "./catalogue.ts";
import { pinChecks } from "./pins.ts";

export interface Order {
  readonly request: TaskRequest;
  readonly workflow: string;
  readonly base: string;
  readonly checks: readonly string[];
  readonly limits: Partial<Limits>;
  readonly constraints: Readonly<Record<string, string>>;
  readonly skip: readonly string[];
}

type Terms = Omit<TaskDefinition, "base" | "branch">;

export function taskDefinitionOf(repo: Repo, catalogue: Catalogue, id: string, order: Order): TaskDefinition {
  const terms = termsOf(repo.config, catalogue.pin(order.workflow, order.skip), order);
  const base = baseOf(repo, order.base, "--base");
  const named = askGit(repo.worktree.root, ["rev-parse", "--verify", "--symbolic-full-name", order.base]);
  const baseBranch = /^refs\/(?:heads|remotes\/[^/]+)\/(\w.*)/m.exec(named ?? "")?.[1];
  return { ...terms, base, baseBranch, branch: branchFor(repo, id, order.request.title) };
}

/** All of a definition that git has no part in. */
export function termsOf(config: Config, workflow: ReturnType<Catalogue["pin"]>, order: Omit<Order, "base">): Terms {
  const names = config.checks.map(({ name }) => name);
  const unknown = order.checks.find((name) => !names.includes(name));
  if (unknown !== undefined)
    throw new Error(`There is no check ${quote(unknown)}. ${suggestion(unknown, names, "checks")}`);

  const { request, constraints } = order;
  const { contract, skills, limits } = workflow;
  assertSpelling(contract, constraints);
  const terms = {
    request,
    contract,
    skills,
    checks: pinChecks(config, { request, contract }, order.checks),
    limits: { ...DEFAULT_LIMITS, ...config.tasks?.limits, ...limits, ...order.limits },
    risky: config.tasks?.risky ?? [],
    constraints,
  };
  const objection = objectionTo(terms);
  if (objection) throw new Error(objection);
  return terms;
}

/** `place` is where the person wrote it. */
export function baseOf({ worktree, deadline }: Repo, written: string, place: string): string {
  const base = gitOf(worktree, deadline).commitOf(written);
  if (base) return base;
  throw new Error(
    written === "HEAD"
      ? "A task begins from a commit, and there is none yet. Make one."
      : `${place} ${written} names no commit. Give a branch, a tag or a commit.`,
  );
}

/** Beside a branch named `holdstrue`, git can have none below that name. */
export function branchFor({ worktree, deadline }: Repo, id: string, title: string): string {
  const joint = gitOf(worktree, deadline).commitOf("refs/heads/holdstrue") ? "-" : "/";
  return `holdstrue${joint}${[slugOf(title), id].filter(Boolean).join("-")}`;
}

export function slugOf(title: string): string {
  const words =
    redact(title)
      .toLowerCase()
      .normalize("NFKD")
      .replace(/\p{M}/gu, "")
      .match(/[a-z\d]+/g) ?? [];
  return words
    .slice(0, 5)
    .map((word) => word.slice(0, 15))
    .join("-");
}

function objectionTo({ request, contract, checks, limits }: Terms): string | undefined {
  const stages = mainStages(contract);
  if (stages.length > limits.milestones)
    return `The workflow "${contract.name}" has ${counted(stages.length, "stage")}, and a task may have ${counted(limits.milestones, "live milestone")}. Split the work, or raise the limit "milestones".`;

  const unchecked = request.criteria.find((criterion) => criterion.checks.length === 0);
  const judge = stages.find((stage) => has(stage, "criteria"));
  if (unchecked && judge && judge.role !== AUDITOR)
    return `The criterion ${quote(unchecked.text)} names no check, and the stage "${judge.name}" has no auditor to judge it. Add "(check: NAME)" to it.`;

  if (requiredChecks({ checks }).length === 0 && stages.some((stage) => has(stage, "proof")))
    return `The workflow "${contract.name}" proves each feature by a check, and ${CONFIG_FILE} names none. Add one, such as "test: npm test".`;

  const isJudged = checks.length > 0 || (unchecked && judge) || stages.some((stage) => has(stage, "audit"));
  if (!isJudged && stages.some((stage) => has(stage, "checks") || has(stage, "criteria")))
    return `Nothing could prove this task: it has no acceptance criteria, and ${CONFIG_FILE} names no checks. Add either; \`holdstrue init\` proposes checks.`;
  return undefined;
}
