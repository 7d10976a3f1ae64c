/** Each type of event, as another device may send it. A key that is added to an event's type must be added here. */
import * as z from "zod";
import { factSchema } from "../../facts/schema.ts";
import { commandName, gitId, noFlag, path, schemaOf, time } from "../../facts/shapes.ts";
import { FAILURE_TYPES } from "../contract.ts";
import { LOG_FORMAT, type Payload } from "../events.ts";
import type { ForestPayload } from "../forest/forest.ts";
import {
  branch,
  definition,
  forestFile,
  option,
  pinnedChecks,
  plan,
  stageName as stage,
  taskId,
  text,
  texts,
  textsByKey,
  useCaseName,
} from "./definition-schema.ts";

function event<Type extends string, Shape extends z.ZodRawShape>(type: Type, shape: Shape) {
  return z.strictObject({ type: z.literal(type), ...shape });
}

const tree = gitId;
const flag = z.boolean();
const stages = z.array(stage);
const paths = z.array(path);
const agents = z.record(text, noFlag);

const attempt = { stage, agent: noFlag, model: text.optional(), head: gitId, tree };
const work = { time: z.number(), cost: z.number().optional(), tokens: z.number().optional(), changed: paths };
const correction = { set: textsByKey, reopens: stages, first: stages };
const conflicts = z.array(z.strictObject({ path, cause: text, isMarked: flag }));

const basis = z.discriminatedUnion("kind", [
  z.strictObject({ kind: z.literal("none") }),
  z.strictObject({ kind: z.literal("tree"), tree }),
  z.strictObject({ kind: z.literal("files"), patterns: texts, digest: text }),
]);

const fault = z.strictObject({
  type: z.enum(FAILURE_TYPES),
  cause: text,
  detail: text.optional(),
  sign: text.optional(),
  lasting: flag.optional(),
  guessed: flag.optional(),
});

const failure = fault.extend({
  stage,
  tree,
  impact: text,
  route: stage,
  next: text,
  halts: z.enum(["waiting", "failed"]).optional(),
  delay: z.number().optional(),
});

const report = z.looseObject({
  summary: text.optional(),
  criteria: z.array(z.strictObject({ id: text, met: flag, evidence: texts, note: text.optional() })).optional(),
});

const receipt = z.strictObject({
  check: commandName,
  key: text,
  command: text,
  outcome: z.enum(["passed", "failed", "timeout", "blocked", "interrupted"]),
  holds: flag,
  summary: text,
  exitCode: z.int().nullable(),
  startedAt: time,
  duration: z.number(),
  receipt: path,
});

const milestone = z.strictObject({
  name: stage,
  dependsOn: stages,
  constraints: textsByKey,
  basis,
  evidence: texts,
  impact: z.strictObject({ boundary: texts, contracts: texts, useCases: texts }).optional(),
});

const gate = z.strictObject({
  stage,
  question: text,
  background: text,
  options: z.array(option),
  recommendation: text,
  recommended: text.optional(),
  risks: texts,
  concerns: texts,
  evidence: texts,
  basis,
  tree,
});

const merge = {
  base: gitId,
  commit: gitId,
  subject: text,
  from: tree,
  tree,
  tasks: z.array(useCaseName),
  conflicts,
  isSame: flag,
  isAbsorbed: flag,
  contracts: paths,
  reopens: stages,
  checks: pinnedChecks,
};

const cancelled = event("cancelled", { reason: text.optional() });
const rewound = event("rewound", { to: z.int().min(1) });

export const taskEvent = schemaOf<Payload>()(
  z.discriminatedUnion("type", [
    event("created", { format: z.literal(LOG_FORMAT), ...definition.shape }),
    event("started", { agents, retry: flag }),
    event("repinned", { checks: pinnedChecks }),
    event("attempted", attempt),
    event("returned", {
      ...attempt,
      ...work,
      context: z.strictObject({ host: text, session: text }),
      report: report.optional(),
      fault: fault.optional(),
      facts: z.array(factSchema),
    }),
    event("interrupted", { stage, cause: text, tree: tree.optional(), ...work }),
    event("checked", { tree, receipts: z.array(receipt) }),
    event("examined", { stage, tree }),
    event("passed", { milestone }),
    event("failed", { failure }),
    event("lapsed", { stage, cause: text }),
    event("expired", {}),
    event("asked", { gate }),
    event("approved", { stage, option: option.optional() }),
    event("rejected", { stage, reason: text }),
    event("amended", { text, ...correction }),
    event("reapplied", correction),
    event("proposed", correction),
    event("listed", { features: z.array(z.strictObject({ id: text, description: text })) }),
    event("picked", { feature: text, tree }),
    event("marked", { feature: text, proof: z.strictObject({ check: commandName, tests: texts }).optional(), tree }),
    event("regressed", { features: texts, cause: text }),
    event("surveyed", { tree }),
    event("merging", merge),
    event("merged", { strays: conflicts, displaced: texts, isAbandoned: flag.optional() }),
    event("committed", { commit: gitId, subject: text }),
    event("delivered", { commit: gitId, tree, files: paths, leftOut: paths, findings: texts }),
    cancelled,
    rewound,
  ]),
);

export const forestEvent = schemaOf<ForestPayload>()(
  z.discriminatedUnion("type", [
    event("created", { format: z.literal(1), file: forestFile, branch }),
    event("planned", { plan, draft: z.strictObject({ task: taskId, digest: text }).optional() }),
    event("approved", {}),
    event("rejected", { reason: text }),
    event("started", { base: gitId, agents }),
    event("begun", { name: useCaseName, task: taskId }),
    event("joined", { name: useCaseName, task: taskId, commit: gitId }),
    cancelled,
    rewound,
  ]),
);
