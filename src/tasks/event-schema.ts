/**
 * The events of tasks and forests. These schemas check what another device sends, and the types are inferred from them.
 * A `tree` is git's id for the task's files, without its plan page. Times are milliseconds.
 */
import * as z from "zod";
import { factSchema } from "../facts/schema.ts";
import { commandName, gitId, noFlag, path, time } from "../facts/shapes.ts";
import { FAILURE_TYPES } from "./contract.ts";
import {
  branch,
  definition,
  forestFile,
  option,
  pinnedCheck,
  plan,
  stageName as stage,
  taskId,
  text,
  texts,
  textsByKey,
  useCaseName,
} from "./definition-schema.ts";
import { FOREST_FORMAT, LOG_FORMAT } from "./events.ts";

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

const tree = gitId;
const flag = z.boolean();
const stages = z.array(stage);
const paths = z.array(path);
const pinnedChecks = z.array(pinnedCheck);

/** By role or stage, and by "" for the rest. */
const agents = z.record(text, noFlag);

export const attempt = z.strictObject({
  stage,
  agent: noFlag,
  model: text.optional(),
  /** The branch's commit as the attempt began. */
  head: gitId,
  tree,
});

export const spending = z.strictObject({
  time: z.number(),
  cost: z.number().optional(),
  tokens: z.number().optional(),
});

/** A call that the host did not permit, and what more the agent's `allow` or `args` would need for it. */
const denial = z.strictObject({ call: text, allow: texts.optional(), args: texts.optional() });

export const work = spending.extend({ changed: paths, denied: z.array(denial).optional() });

export const fault = z.strictObject({
  type: z.enum(FAILURE_TYPES),
  /** One line. */
  cause: text,
  detail: text.optional(),
  /** Equal for two faults that are the same. By default, the cause is. */
  sign: text.optional(),
  /** Whether trying again is of no use until a person has acted. */
  lasting: flag.optional(),
  /** For the environment: whether only a check's output says so, and the code may be at fault after all. */
  guessed: flag.optional(),
  /** Why the model's provider turned the agent away: a limit of usage or of rate, an empty account, or its login. */
  refused: z.enum(["usage", "rate", "credit", "login"]).optional(),
  /** From when the host says that the model may be asked again. */
  until: time.optional(),
});

export const failure = fault.extend({
  stage,
  tree,
  impact: text,
  /** The stage that goes next, once the task goes on. */
  route: stage,
  next: text,
  /** Set if the task stops here. */
  halts: z.enum(["waiting", "failed"]).optional(),
  /** How long to wait first. */
  delay: z.number().optional(),
});

/** An auditor's word on one criterion. */
const opinion = z.strictObject({ id: text, met: flag, evidence: texts, note: text.optional() });

export const report = z.looseObject({ summary: text.optional(), criteria: z.array(opinion).optional() });

export const result = z.strictObject({
  ...attempt.shape,
  ...work.shape,
  context: z.strictObject({ host: text, session: text }),
  /** Nothing in it counts as evidence, unless an auditor gave it. */
  report: report.optional(),
  fault: fault.optional(),
  /** What the agent recorded or, as an auditor, confirmed. */
  facts: z.array(factSchema),
});

export const citedReceipt = z.strictObject({
  check: commandName,
  key: text,
  command: text,
  outcome: z.enum(["passed", "failed", "timeout", "blocked", "interrupted"]),
  /** Whether it is proof for the tree. */
  holds: flag,
  summary: text,
  exitCode: z.int().nullable(),
  startedAt: time,
  duration: z.number(),
  /** The receipt's name in the worktree that made it. */
  receipt: path,
});

export const basis = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("none") }),
  z.strictObject({ kind: z.literal("tree"), tree }),
  z.strictObject({ kind: z.literal("files"), patterns: texts, digest: text }),
]);

export const impact = z.strictObject({
  boundary: texts,
  /** By their files. */
  contracts: texts,
  useCases: texts,
});

export const milestone = z.strictObject({
  name: stage,
  dependsOn: stages,
  constraints: textsByKey,
  basis,
  /** One line for each condition. */
  evidence: texts,
  /** If the stage's report draws a boundary, what a change inside that can reach. */
  impact: impact.optional(),
});

export const gate = z.strictObject({
  stage,
  question: text,
  background: text,
  options: z.array(option),
  recommendation: text,
  /** The id of the option that is taken if the person names none. */
  recommended: text.optional(),
  risks: texts,
  /** Those of the risks that we found, and that no delivery passes unapproved. */
  concerns: texts,
  evidence: texts,
  basis,
  tree,
});

export const correction = z.strictObject({
  /** New values of constraints. */
  set: textsByKey,
  reopens: stages,
  /** The stages that go before all others. */
  first: stages,
});

export const feature = z.strictObject({ id: text, description: text });

export const proof = z.strictObject({ check: commandName, tests: texts });

export const conflict = z.strictObject({
  path,
  cause: text,
  /** Whether the file has both sides, between git's marks. */
  isMarked: flag,
});

export const merge = z.strictObject({
  /** The integration branch's commit, which becomes the task's base. */
  base: gitId,
  /** The task's branch, with `base` merged in. */
  commit: gitId,
  subject: text,
  /** The task's files before the merge. */
  from: tree,
  tree,
  /** The names of the tasks whose work it brings. */
  tasks: z.array(useCaseName),
  conflicts: z.array(conflict),
  /** Whether the task's own diff is as it was. */
  isSame: flag,
  /** Whether the task had a diff, and others have made the very same change. */
  isAbsorbed: flag,
  /** The files that it changes of the contracts that the task rests on. */
  contracts: paths,
  /** The stages that reopen for those contracts. */
  reopens: stages,
  checks: pinnedChecks,
});

export const baseFailure = z.strictObject({
  check: commandName,
  summary: text,
  /** The names of its failing tests, and how many there are. */
  failing: texts,
  failed: z.int(),
  /** As a receipt has them. */
  gist: text,
  errors: texts,
});

export const rebase = z.strictObject({
  /** The commit of the base branch that has been merged in, or rebased on. */
  base: gitId,
  /** The task's branch after that. */
  commit: gitId,
  /** The task's files before and after. */
  from: tree,
  tree,
  /** Whether the task's own diff is as it was. */
  isSame: flag,
});

export const delivery = z.strictObject({
  commit: gitId,
  tree,
  files: paths,
  /** What the set-up and the checks wrote, which is in the worktree and not on the branch. */
  leftOut: paths,
  findings: texts,
});

const cancelled = event("cancelled", { reason: text.optional() });

export const rewound = event("rewound", { to: z.int().min(1) });

export const taskEvent = z.discriminatedUnion("type", [
  event("created", { format: z.literal([1, LOG_FORMAT]), ...definition.shape }),
  // A run begins. `retry` renews the budgets.
  event("started", { agents, retry: flag }),
  event("repinned", { checks: pinnedChecks }),
  // The checks have run on the base. `needsOwnPath`: they read the task's worktree only if that comes first on Python's path.
  event("vetted", { failures: z.array(baseFailure), needsOwnPath: flag }),
  event("rebased", rebase.shape),
  event("attempted", attempt.shape),
  event("returned", result.shape),
  // An attempt was cut short by us or by a crash. It does not count.
  event("interrupted", { stage, cause: text, tree: tree.optional(), ...work.shape }),
  event("checked", { tree, receipts: z.array(citedReceipt) }),
  // The stage's conditions are met, but for those that only its auditor can judge.
  event("examined", { stage, tree }),
  event("passed", { milestone }),
  event("failed", { failure }),
  event("lapsed", { stage, cause: text }),
  event("expired", {}),
  event("asked", { gate }),
  event("approved", { stage, option: option.optional() }),
  // A `failed` event follows it, and says where the work goes.
  event("rejected", { stage, reason: text }),
  event("amended", { text, ...correction.shape }),
  // A correction takes effect again, on work that another device did without knowing of it.
  event("reapplied", correction.shape),
  // A correction by the stage that clarifies.
  event("proposed", correction.shape),
  event("listed", { features: z.array(feature) }),
  event("picked", { feature: text, tree }),
  // The feature has passed. So, again, have the features that had regressed.
  event("marked", { feature: text, proof: proof.optional(), tree }),
  event("regressed", { features: texts, cause: text }),
  // The tests of every feature that has passed still pass on this tree.
  event("surveyed", { tree }),
  // A merge is about to be written to the worktree. After a crash, the runner finishes it from this event.
  event("merging", merge.shape),
  // The merge has been written.
  event("merged", {
    /** The files that are not as the merge has them. */
    strays: z.array(conflict),
    /** Where the ignored files are that stood in its way. */
    displaced: texts,
    /** Whether it was undone, to be made again. */
    isAbandoned: flag.optional(),
  }),
  event("committed", { commit: gitId, subject: text }),
  event("delivered", delivery.shape),
  cancelled,
  rewound,
]);

export const origin = z.strictObject({
  /** From the repository's root, or absolute if it lies outside. */
  file: forestFile,
  /** The integration branch. */
  branch,
});

export const proposal = z.strictObject({
  plan,
  /** Set if a planner wrote the file: its task, and the file's digest. */
  draft: z.strictObject({ task: taskId, digest: text }).optional(),
});

export const forestEvent = z.discriminatedUnion("type", [
  event("created", { format: z.literal(FOREST_FORMAT), ...origin.shape }),
  event("planned", proposal.shape),
  event("approved", {}),
  event("rejected", { reason: text }),
  // A run begins. Only the first run's `base` counts.
  event("started", { base: gitId, agents }),
  event("begun", { name: useCaseName, task: taskId }),
  // `commit` is the integration branch's from here on.
  event("joined", { name: useCaseName, task: taskId, commit: gitId }),
  cancelled,
  rewound,
]);
