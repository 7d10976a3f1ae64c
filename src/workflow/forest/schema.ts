import * as z from "zod";
import { limitsSchema, readLimit } from "../../config/limits-schema.ts";
import { formatVersion, must, text, texts } from "../../config/rules.ts";
import type { Dialect } from "../../config/yaml.ts";

/** YAML reads `- It adds (check: test)` as a key with a value, and its writer meant a sentence. */
function asSentences(value: unknown): unknown[] {
  if (Array.isArray(value)) return value.flatMap(asSentences);
  if (typeof value !== "object") return [value];

  return Object.entries(value ?? {}).map(([key, rest]) => `${key}: ${asSentences(rest).join("; ")}`.trim());
}

const sentences = z.preprocess(asSentences, z.array(text("a sentence"))).optional();
const pattern = 'a path or a pattern such as "src/**"';

const nameOf = (what: string, example: string) =>
  z.string().regex(/^[\p{L}\p{N}][\p{L}\p{M}\p{N}_.-]{0,59}$/u, {
    error: `cannot name ${what}. Use one word, such as "${example}"`,
  });

const useCaseSchema = z.strictObject(
  {
    title: text("one line").optional(),
    goal: text("text").optional(),
    flow: sentences,
    failures: sentences,
    criteria: sentences,
    needs: texts("the name of a task").optional(),
    contracts: texts("the name of a contract").optional(),
    rollback: sentences,
    files: texts(pattern).optional(),
    workflow: text("the name of a workflow").optional(),
  },
  must('keys with values, such as "title: A customer asks for a refund"'),
);

const forestSchema = z.strictObject(
  {
    version: formatVersion,
    title: text("one line").optional(),
    goal: text("text that says what the whole is for"),
    scope: sentences,
    roles: sentences,
    systems: sentences,
    risks: sentences,
    base: text("a branch, a tag or a commit").optional(),
    workflow: text("the name of a workflow").optional(),
    limits: limitsSchema.optional(),
    contracts: z
      .record(nameOf("a contract", "orders"), texts(pattern), must('names with files, such as "orders: db/orders.sql"'))
      .optional(),
    tasks: z.record(
      nameOf("a task", "request-refund"),
      useCaseSchema,
      must('names with their settings, such as "request-refund:", and not a list'),
    ),
    release: texts("the name of a task").optional(),
  },
  { error: 'expected keys with values, such as "goal:" and "tasks:"' },
);

export type ForestFile = z.infer<typeof forestSchema>;

const ADVICE: Readonly<Record<string, string>> = {
  depends_on: "needs",
  dependsOn: "needs",
  dependencies: "needs",
  after: "needs",
  acceptance: "criteria",
  acceptance_criteria: "criteria",
  main_flow: "flow",
  failure_flows: "failures",
  description: "goal",
  scope: "files",
};

export const FOREST: Dialect<ForestFile> = {
  schema: forestSchema,
  keysAt([key, ...rest]) {
    if (key === undefined) return Object.keys(forestSchema.shape);
    if (key === "limits" && rest.length === 0) return Object.keys(limitsSchema.shape);
    return key === "tasks" && rest.length === 1 ? Object.keys(useCaseSchema.shape) : [];
  },
  readWord(written, _, [key, inner = ""]) {
    if (key === "version") return Number(written);
    return (
      (key === "limits" ? readLimit(inner, written.trim().toLowerCase()) : undefined) ?? (written.trim() || undefined)
    );
  },
  advise: (key, path) => (path[0] === "tasks" && Object.hasOwn(ADVICE, key) ? `Call it "${ADVICE[key]}".` : undefined),
};
