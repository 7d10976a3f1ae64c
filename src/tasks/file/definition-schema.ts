/** What a task or a forest pins, as another device may send it. */
import * as z from "zod";
import type { Limits } from "../../config/limits.ts";
import { commandName, gitId, noFlag, path, schemaOf } from "../../facts/shapes.ts";
import { type Condition, FAILURE_TYPES, type Stage } from "../contract.ts";
import type { TaskDefinition } from "../events.ts";
import type { Plan } from "../forest/plan.ts";
import type { Request } from "../request.ts";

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
export const pinnedChecks = z.array(
  z.strictObject({ name: commandName, key: text, command: text, required: z.boolean() }),
);

const amount = z.number().min(0);
const jsonSchema = z.record(text, z.unknown());
const criteria = z.array(z.strictObject({ id: text, text, checks: z.array(commandName) }));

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

const request = schemaOf<Request>()(
  z.strictObject({
    title: text,
    goal: text,
    files: texts,
    constraints: texts,
    beforeImplementation: texts,
    criteria,
    beforeCompletion: texts,
    scope: texts,
    sections: z.array(z.strictObject({ heading: text, body: text })),
  }),
);

const condition = schemaOf<Condition>()(
  z.discriminatedUnion("kind", [
    z.strictObject({ kind: z.literal("checks"), names: z.array(commandName) }),
    z.strictObject({ kind: z.literal("scope"), patterns: texts }),
    z.strictObject({ kind: z.literal("artifact"), path, schema: jsonSchema.optional() }),
    z.strictObject({ kind: z.literal("report"), schema: jsonSchema }),
    z.strictObject({ kind: z.literal("fact"), subject: text }),
    z.strictObject({ kind: z.enum(["diff", "integrity", "criteria", "audit", "environment", "impact"]) }),
    z.strictObject({ kind: z.enum(["forest", "features", "pick", "contract", "proof"]) }),
  ]),
);

const stage = schemaOf<Stage>()(
  z.strictObject({
    name: stageName,
    role: text,
    skill: libraryName.optional(),
    agent: noFlag.optional(),
    model: noFlag.optional(),
    access: z.enum(["read", "write"]),
    needs: z.array(stageName),
    uses: texts,
    basis: z.union([z.literal("tree"), texts]),
    exit: z.array(condition),
    routes: z.partialRecord(z.enum(FAILURE_TYPES), stageName),
    aside: z.boolean(),
    repairs: texts,
    gate: z.strictObject({ question: text, options: z.array(option) }).optional(),
    script: path.regex(/^[^-]/, 'must not begin with "-"').optional(),
    perFeature: z.boolean(),
    slice: z.boolean().optional(),
    attempts: amount.optional(),
    timeout: amount.optional(),
  }),
);

/** The fold looks through the stages at most events. */
const MAX_STAGES = 200;

export const definition = schemaOf<TaskDefinition>()(
  z.strictObject({
    request,
    contract: z.strictObject({ name: libraryName, description: text, stages: z.array(stage).min(1).max(MAX_STAGES) }),
    skills: z.record(libraryName, text),
    base: gitId,
    branch,
    checks: pinnedChecks,
    limits,
    risky: texts,
    constraints: textsByKey,
    forest: z.strictObject({ id: forestId, name: useCaseName }).optional(),
    drafts: z
      .strictObject({ file: forestFile, workflow: libraryName.optional(), revises: forestId.optional() })
      .optional(),
  }),
);

const useCase = z.strictObject({
  name: useCaseName,
  title: text,
  goal: text,
  flow: texts,
  failures: texts,
  criteria,
  needs: z.array(useCaseName),
  contracts: z.array(useCaseName),
  rollback: text,
  files: texts,
  workflow: libraryName,
});

export const plan = schemaOf<Plan>()(
  z.strictObject({
    title: text,
    goal: text,
    scope: texts,
    roles: texts,
    systems: texts,
    risks: texts,
    base: noFlag,
    limits: limits.partial(),
    contracts: z.array(z.strictObject({ name: useCaseName, patterns: texts })),
    tasks: z.array(useCase),
  }),
);
