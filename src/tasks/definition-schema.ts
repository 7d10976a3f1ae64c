/** What a task or a forest pins. These schemas check what another device sends, and the types are inferred from them. */
import * as z from "zod";
import type { Limits } from "../config/limits.ts";
import { commandName, gitId, noFlag, path, schemaOf } from "../facts/shapes.ts";
import { FAILURE_TYPES } from "./contract.ts";

export const text = z.string();
export const texts = z.array(text);
export const textsByKey = z.record(text, text);

export const taskId = text.regex(/^t[\da-z]{7}$/, "must be a task's id");
const forestId = text.regex(/^f[\da-z]{7}$/, "must be a forest's id");
export const branch = text.regex(/^holdstrue[/-]([\da-z]+-){0,5}[tf][\da-z]{7}$/, "must be a branch of holdstrue's");
export const stageName = text.regex(/^\p{L}[\p{L}\p{N}_-]*$/u, "must be a stage's name");
export const useCaseName = text.regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]*$/u, "must be one word");

/** Of a workflow or a skill. */
const libraryName = noFlag.regex(/^(?!\.\.?$)[^/]+$/, "must be a file's name");

/** A person may keep it outside the repository, and then only as what it plainly is. */
export const forestFile = text.refine(
  (file) => path.safeParse(/\.ya?ml$/i.test(file) ? file.replace(/^\//, "") : file).success,
  "must be a path inside the repository, or the absolute path of a YAML file",
);

export const option = z.strictObject({ id: text, label: text });

/** It names a trusted check by `key`. */
export const pinnedCheck = z.strictObject({
  name: commandName,
  key: text,
  /** Redacted, and never run. */
  command: text,
  /** Whether the task is judged by it. If not, only some stage names it. */
  required: z.boolean(),
});

const amount = z.number().min(0);
export const jsonSchema = z.record(text, z.unknown());

export const criterion = z.strictObject({
  /** `c1`, `c2` and so on. */
  id: text,
  text,
  /** The checks that prove it. With none, an auditor must. */
  checks: z.array(commandName),
});

const limits = schemaOf<Limits>()(
  z.strictObject({
    attempts: amount,
    timeout: amount,
    time: amount.optional(),
    cost: amount.optional(),
    tokens: amount.optional(),
    lifespan: amount,
    milestones: amount,
    backoff: amount,
  }),
);

export const request = z.strictObject({
  /** One line. */
  title: text,
  /** Markdown, as written. Never empty. */
  goal: text,
  /** Each list has one entry for each item as written, without its bullet or checkbox. */
  files: texts,
  constraints: texts,
  beforeImplementation: texts,
  criteria: z.array(criterion),
  beforeCompletion: texts,
  /** Patterns for the only files that may change. With none, any may. */
  scope: texts,
  /** The sections that have no meaning to us, in order. */
  sections: z.array(z.strictObject({ heading: text, body: text })),
});

export const condition = z.discriminatedUnion("kind", [
  // With no names, the task's checks.
  z.strictObject({ kind: z.literal("checks"), names: z.array(commandName) }),
  // With no patterns, the request's scope, for the whole diff. With some, for this stage's own changes.
  z.strictObject({ kind: z.literal("scope"), patterns: texts }),
  z.strictObject({ kind: z.literal("artifact"), path, schema: jsonSchema.optional() }),
  z.strictObject({ kind: z.literal("report"), schema: jsonSchema }),
  z.strictObject({ kind: z.literal("fact"), subject: text }),
  z.strictObject({ kind: z.enum(["diff", "integrity", "criteria", "audit", "environment", "impact"]) }),
  // A report that is a forest's plan, lists the features, picks one or names its tests; and those tests passing.
  z.strictObject({ kind: z.enum(["forest", "features", "pick", "contract", "proof"]) }),
]);

export const stage = z.strictObject({
  name: stageName,
  role: text,
  /** With no skill it has no agent, and only its conditions are looked at. */
  skill: libraryName.optional(),
  agent: noFlag.optional(),
  model: noFlag.optional(),
  access: z.enum(["read", "write"]),
  needs: z.array(stageName),
  /** The keys of the constraints that it rests on. `*` stands for all. */
  uses: texts,
  /** The files that it rests on: all, or those that these patterns match. */
  basis: z.union([z.literal("tree"), texts]),
  exit: z.array(condition),
  /** For each type of failure, the name of a stage, or `PERSON`. */
  routes: z.partialRecord(z.enum(FAILURE_TYPES), stageName),
  /** Whether it runs only when something is routed to it. */
  aside: z.boolean(),
  /** The keys of the constraints whose correction it repairs. */
  repairs: texts,
  /** What a person decides here. */
  gate: z.strictObject({ question: text, options: z.array(option) }).optional(),
  /** A file that a gate has approved, and that this stage runs to make the worktree ready. */
  script: path.regex(/^[^-]/, 'must not begin with "-"').optional(),
  /** Whether it is gone through once for each feature. */
  perFeature: z.boolean(),
  /** Whether its brief has a slice of the code. */
  slice: z.boolean().optional(),
  attempts: amount.optional(),
  timeout: amount.optional(),
});

/** The fold looks through the stages at most events. */
const MAX_STAGES = 200;

export const contract = z.strictObject({
  name: libraryName,
  description: text,
  /** Each comes after those that it needs. */
  stages: z.array(stage).min(1).max(MAX_STAGES),
});

export const definition = z.strictObject({
  request,
  contract,
  /** By name, their text. */
  skills: z.record(libraryName, text),
  base: gitId,
  /** The name of the branch that `base` was taken from, if it was. */
  baseBranch: noFlag.optional(),
  branch,
  checks: z.array(pinnedCheck),
  limits,
  /** Patterns for the files whose change opens a gate. */
  risky: texts,
  constraints: textsByKey,
  /** The forest that it is part of, and its name there. It is delivered by joining that forest's branch. */
  forest: z.strictObject({ id: forestId, name: useCaseName }).optional(),
  /** For a planner: where its draft goes, the workflow of the tasks, and the forest whose plan it revises. */
  drafts: z
    .strictObject({ file: forestFile, workflow: libraryName.optional(), revises: forestId.optional() })
    .optional(),
});

export const useCase = z.strictObject({
  name: useCaseName,
  title: text,
  goal: text,
  flow: texts,
  failures: texts,
  criteria: z.array(criterion),
  needs: z.array(useCaseName),
  /** The names of the shared contracts that it rests on. */
  contracts: z.array(useCaseName),
  /** What undoing it would do to users and data. */
  rollback: text,
  /** Patterns for the only files that may change. With none, any may. */
  files: texts,
  workflow: libraryName,
});

export const sharedContract = z.strictObject({ name: useCaseName, patterns: texts });

export const plan = z.strictObject({
  title: text,
  goal: text,
  scope: texts,
  roles: texts,
  systems: texts,
  risks: texts,
  /** As git names a commit. */
  base: noFlag,
  /** For each task. */
  limits: limits.partial(),
  contracts: z.array(sharedContract),
  /** In the order of release, so each comes after those that it needs. */
  tasks: z.array(useCase),
});
