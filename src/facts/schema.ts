/** The records of facts, as another device may send them. */
import * as z from "zod";
import { type Actor, type Evidence, type Fact, LINK_TYPES, type Link, type Validation } from "./fact.ts";
import { commandName, gitId, path, schemaOf, time } from "./shapes.ts";

const text = z.string();
const confidence = z.number().min(0).max(1);
const line = z.int().min(1);

export const factId = text.regex(/^f[\da-z]{9}$/, "must be a fact's id");

export const actorSchema = schemaOf<Actor>()(
  z.discriminatedUnion("kind", [
    z.strictObject({ kind: z.literal("person"), name: text }),
    z.strictObject({ kind: z.literal("agent"), host: text, session: text, agent: text }),
    z.strictObject({ kind: z.literal("unidentified") }),
  ]),
);

const range = z.strictObject({ from: line, to: line }).refine(({ from, to }) => from <= to, "must not run backwards");
const version = text.regex(/^[\w-]{22}$/, "must be a content's hash");

/** A `definition` is a digest, to hold against the trusted config. Nothing here is ever run. */
const evidence = schemaOf<Evidence>()(
  z.discriminatedUnion("kind", [
    z.strictObject({ kind: z.literal("lines"), path, range: range.optional(), version }),
    z.strictObject({ kind: z.literal("spec"), path, declared: text }),
    z.strictObject({ kind: z.literal("check"), name: commandName, definition: text, result: text, summary: text }),
    z.strictObject({ kind: z.literal("probe"), name: commandName, definition: text, digest: text, output: text }),
    z.strictObject({ kind: z.literal("commit"), commit: gitId }),
    z.strictObject({ kind: z.literal("person"), name: text }),
  ]),
);

export const factSchema = schemaOf<Fact>()(
  z.strictObject({
    id: factId,
    subject: text.min(1),
    claim: text,
    evidence: z.array(evidence),
    dependsOn: z.array(factId).optional(),
    creator: actorSchema,
    createdAt: time,
    commit: gitId.nullable(),
    confidence,
    review: z.strictObject({ author: text.optional() }).optional(),
  }),
);

export const linkSchema = schemaOf<Link>()(
  z
    .strictObject({ source: factId, type: z.enum(LINK_TYPES), target: factId, by: actorSchema, at: time })
    .refine(({ source, target }) => source !== target, "must not link a fact to itself"),
);

export const validationSchema = schemaOf<Validation>()(z.strictObject({ by: actorSchema, at: time, confidence }));
