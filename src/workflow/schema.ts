import * as z from "zod";
import { limitsSchema, readLimit } from "../config/limits-schema.ts";
import { SWITCH_WORDS } from "../config/parse.ts";
import { formatVersion, must, text, texts } from "../config/rules.ts";
import type { Dialect } from "../config/yaml.ts";
import { FAILURE_TYPES } from "../tasks/contract.ts";

export const BARE_CONDITIONS = [
  "checks",
  "diff",
  "scope",
  "integrity",
  "criteria",
  "audit",
  "environment",
  "impact",
  "features",
  "pick",
  "contract",
  "proof",
  "forest",
] as const;

const jsonSchema = z.record(z.string(), z.unknown(), must("a JSON Schema"));
const pattern = 'a pattern such as "src/**"';

const artifactSchema = z.strictObject({
  path: text("a path in the repository"),
  schema: jsonSchema.optional().describe("What its JSON or YAML must fit."),
});

const conditionSchema = z.strictObject({
  checks: texts("the name of a check").optional().describe("These checks pass."),
  scope: texts(pattern).optional().describe("This stage changes only these files."),
  artifact: z
    .union([text("a path in the repository"), artifactSchema], must('a path, or have "path:" below it'))
    .optional()
    .describe("This file exists and is not empty."),
  report: jsonSchema.optional().describe("The agent's report fits this schema. Later stages are given the report."),
  fact: text("the subject of a fact").optional().describe("A verified fact with this subject holds."),
});

const condition = z.union([text("a condition").meta({ enum: [...BARE_CONDITIONS] }), conditionSchema]);

const routesSchema = z.strictObject(
  Object.fromEntries(FAILURE_TYPES.map((type) => [type, text("the name of a stage, or person").optional()])),
  must('failure types with their stages, such as "test: implement"'),
);

const gateSchema = z.strictObject({
  question: text("a question"),
  options: z
    .record(
      z.string().regex(/^\S+$/, { error: "cannot name an option. Use one word" }),
      text("a few words"),
      must("ids with their labels"),
    )
    .optional()
    .describe("By id. By default, those in the reports since the gate before."),
});

const stageSchema = z.strictObject(
  {
    role: text("one word, such as auditor").optional().describe("By default executor. An auditor's word is evidence."),
    skill: text("the name of a skill").optional().describe("What its agent is told. With none, it has no agent."),
    agent: text("the name of an agent").optional().describe("Who does it."),
    model: text("the name of a model").optional(),
    access: z.enum(["read", "write"], must("read or write")).optional().describe("By default only an executor writes."),
    needs: texts("the name of a stage").optional().describe("The stages that it builds on. By default the one above."),
    uses: texts("the key of a constraint").optional().describe('The constraints that it rests on; "*" is all.'),
    basis: texts(`tree, none, or ${pattern}`).optional().describe("The files whose change reopens it."),
    exit: z
      .union([condition, z.array(condition)], must("a list of conditions, such as [diff, checks]"))
      .optional()
      .describe("What must hold before the task moves on."),
    routes: routesSchema.optional().describe("By type of failure, the stage that goes next."),
    aside: z.boolean(must("true or false")).optional().describe("It runs only when something is routed to it."),
    repairs: texts("the key of a constraint")
      .optional()
      .describe("It is aside, and runs first when one of these is corrected."),
    gate: z
      .union([text("a question"), gateSchema], must('a question, or have "question:" below it'))
      .optional()
      .describe("What a person decides here."),
    script: text("a path in the repository")
      .optional()
      .describe("A file to run with bash, on which a gate above rests."),
    each: z.literal("feature", must("feature")).optional().describe("It is gone through once for each feature."),
    optional: text("one word").optional().describe("The name by which --skip switches it off."),
    slice: z
      .boolean(must("true or false"))
      .optional()
      .describe("Its brief has a slice. By default, for the skills design and review."),
    attempts: limitsSchema.shape.attempts,
    timeout: limitsSchema.shape.timeout,
  },
  must('keys with values, such as "skill: implement"'),
);

const stageName = z
  .string()
  .regex(/^\p{L}[\p{L}\p{N}_-]*$/u, { error: 'cannot name a stage. Use one word, such as "implement"' });

const workflowSchema = z.strictObject(
  {
    version: formatVersion,
    description: text("a sentence").optional(),
    limits: limitsSchema.optional(),
    stages: z
      .record(stageName, stageSchema, must('names with their settings, such as "implement:", and not a list'))
      .describe("By name, in the order in which they run."),
  },
  { error: 'expected keys with values, such as "stages:"' },
);

export type WorkflowFile = z.infer<typeof workflowSchema>;
export type StageEntry = z.infer<typeof stageSchema>;

/** By a path in which a stage's name is `*`. */
const SHAPES = new Map<string, { shape: object }>([
  ["", workflowSchema],
  ["limits", limitsSchema],
  ["stages.*", stageSchema],
  ["stages.*.gate", gateSchema],
  ["stages.*.routes", routesSchema],
  ["stages.*.exit", conditionSchema],
  ["stages.*.exit.artifact", artifactSchema],
]);

const placeOf = (path: readonly string[]) =>
  (path[0] === "stages" && path.length > 1 ? path.with(1, "*") : path).join(".");

export const WORKFLOW: Dialect<WorkflowFile> = {
  schema: workflowSchema,
  keysAt: (path) => Object.keys(SHAPES.get(placeOf(path))?.shape ?? {}),
  readWord(written, _, path) {
    const place = placeOf(path);
    const word = written.trim().toLowerCase();
    if (/^stages\.\*\.exit\.(report|artifact\.schema)\b/.test(place)) return undefined;
    if (place === "version") return Number(word);
    if (place === "stages.*.aside" || place === "stages.*.slice") return SWITCH_WORDS.get(word);
    if (/^stages\.\*\.(access|role|exit|each)$/.test(place)) return word;
    return (
      (/^(limits|stages\.\*)\.\w+$/.test(place) ? readLimit(path.at(-1) ?? "", word) : undefined) ?? written.trim()
    );
  },
};

export function workflowJsonSchema(): object {
  return z.toJSONSchema(workflowSchema, { target: "draft-7" });
}
