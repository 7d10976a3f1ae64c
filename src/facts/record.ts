import { randomInt } from "node:crypto";
import { headOf } from "../evidence/stop/start.ts";
import { saveVersion } from "../store/versions.ts";
import { plain, quote } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { type Cited, cite } from "./cite.ts";
import {
  type Actor,
  confirms,
  DISMISSAL,
  type Fact,
  isSameActor,
  LINK_TYPES,
  type Link,
  type LinkType,
} from "./fact.ts";
import { judgeNow, objectionTo, type Verdicts } from "./graph.ts";
import { factById, insertFact, insertLink, insertValidation, validationsOf } from "./records.ts";
import { isLive, type Judged } from "./state.ts";
import type { FactStore } from "./store.ts";
import { referenceTo } from "./text.ts";

export interface Draft {
  readonly subject: string;
  readonly claim: string;
  readonly evidence?: readonly string[];
  readonly confidence?: number;
  /** By type, the facts that it is linked to. */
  readonly links?: Partial<Record<LinkType, readonly string[]>>;
}

export const DEFAULT_CONFIDENCE = 0.8;
const DEFAULT_VALIDATION_CONFIDENCE = 0.9;
export const MAX_CLAIM = 20_000;
const MAX_SUBJECT = 300;

/** Records a fact with its links, or nothing. Paths in its evidence start from `cwd`. */
export async function addFact(factStore: FactStore, draft: Draft, creator: Actor, cwd: string): Promise<Judged> {
  const { claim, confidence = DEFAULT_CONFIDENCE, links = {} } = draft;
  const subject = draft.subject.trim();
  if (subject === "" || plain(subject, MAX_SUBJECT) !== subject)
    throw new Error(`A subject is a short name on one line, such as "payments.endpoint".`);
  if (claim.trim() === "" || claim.length > MAX_CLAIM)
    throw new Error(`A claim has 1 to ${MAX_CLAIM} characters. State one conclusion, with its conditions.`);
  if (redact(`${subject} ${claim}`) !== `${subject} ${claim}`)
    throw new Error("The fact seems to hold a credential, and facts are kept for good. Leave the value out.");

  const cited = await cite(factStore, draft.evidence ?? [], cwd, creator);
  const all = { ...links, depends_on: [...(links.depends_on ?? []), ...cited.facts] };
  const fact = factStore.database.transaction(() => {
    const bases = [...new Set(all.depends_on.map((id) => knownFact(factStore, id).id))];
    const fields = { subject, claim, confidence, creator, commit: headOf(factStore.repo) ?? null };
    const added = keepFact(factStore, bases.length > 0 ? { ...fields, dependsOn: bases } : fields, cited);
    for (const type of LINK_TYPES)
      for (const target of all[type] ?? []) keepLink(factStore, added.id, type, target, creator);
    return added;
  });
  return judgeOne(factStore, fact);
}

/** Records a fact's claim again on new evidence and on the old that still holds, in its place, with its links and its refinements. */
export async function renewFact(
  factStore: FactStore,
  old: Judged,
  verdicts: Verdicts,
  evidence: readonly string[],
  creator: Actor,
  cwd: string,
): Promise<Judged> {
  const { id, subject, claim, confidence } = old.fact;
  if (isLive(old) || old.overriddenBy)
    throw new Error(
      `${id} ${old.overriddenBy ? `is overridden by ${old.overriddenBy}` : "still holds"}, so it is not recorded again.`,
    );

  // A fact that it depends on may itself have been recorded again.
  const renewed = (base: string) => {
    const was = verdicts.get(base);
    const now = verdicts.get(verdicts.get(base)?.overriddenBy ?? "");
    return now && now.fact.claim === was?.fact.claim ? now.fact.id : base;
  };
  const targets = (wanted: LinkType) =>
    old.from.flatMap(({ type, target }) => (type === wanted ? renewed(target) : []));
  const links = {
    overrides: [id],
    depends_on: targets("depends_on"),
    refines: targets("refines"),
    contextualizes: targets("contextualizes"),
  };
  const all = [...standingEvidence(factStore, old, creator), ...evidence];
  const { fact } = await addFact(factStore, { subject, claim, confidence, evidence: all, links }, creator, cwd);

  factStore.database.transaction(() => {
    for (const { source, type } of old.to)
      if (type !== "overrides") keepLink(factStore, source, type, fact.id, creator);
  });
  return judgeOne(factStore, fact);
}

/** As references. A person's word was given for the fact as it was, so only that person can give it again. */
function standingEvidence({ repo }: FactStore, { fact, tested }: Judged, creator: Actor): string[] {
  return fact.evidence.flatMap((each, index) => {
    const now = tested[index];
    if (now?.status !== "current") return [];
    if (each.kind === "person") return isSameActor(each, creator) ? "person" : [];
    if (each.kind === "commit") return `commit:${each.commit}`;
    if (each.kind === "spec") return `spec:${repo.worktree.root}/${each.path}`;
    return each.kind === "lines" ? `file:${repo.worktree.root}/${referenceTo(each, now)}` : referenceTo(each, now);
  });
}

/** The caller holds the write lock. */
export function keepFact(
  { database }: FactStore,
  fields: Omit<Fact, "id" | "createdAt" | "evidence">,
  { evidence, versions }: Omit<Cited, "facts">,
): Fact {
  const fact = { id: newId(), ...fields, evidence, createdAt: Date.now() };
  for (const version of versions) saveVersion(database, version);
  insertFact(database, fact);
  return fact;
}

/** Random, so that facts from two clones can meet. */
function newId(): string {
  return `f${randomInt(36 ** 9)
    .toString(36)
    .padStart(9, "0")}`;
}

export function linkFacts(factStore: FactStore, source: string, type: LinkType, target: string, by: Actor): Link {
  // It would let an unverified fact outrank a verified one, or take it down with it.
  const fact = knownFact(factStore, source);
  const isConfirmed = validationsOf(factStore.database, fact.id).some((each) =>
    confirms(each, fact, factStore.repo.config.facts.threshold),
  );
  if (isConfirmed && type !== "overrides" && by.kind !== "person")
    throw new Error(`${fact.id} has been validated, so only a person can give it the link "${type}".`);

  return factStore.database.transaction(() => keepLink(factStore, source, type, target, by));
}

function keepLink(factStore: FactStore, source: string, type: LinkType, target: string, by: Actor): Link {
  const link = {
    source: knownFact(factStore, source).id,
    type,
    target: knownFact(factStore, target).id,
    by,
    at: Date.now(),
  };
  const objection = objectionTo(factStore.database, link);
  if (objection) throw new Error(`The link "${type}" is refused: ${objection}.`);

  insertLink(factStore.database, link);
  return link;
}

export function knownFact({ database }: FactStore, id: string): Fact {
  const fact = factById(database, id.trim().toLowerCase());
  if (!fact) throw new Error(`There is no fact with the id ${quote(id)}. \`holdstrue fact list\` shows the ids.`);
  return fact;
}

export async function judgeOne(factStore: FactStore, fact: Fact): Promise<Judged> {
  const judged = (await judgeNow(factStore, [fact])).get(fact.id);
  if (!judged) throw new Error(`${fact.id} could not be judged.`);
  return judged;
}

/** `refusal` says why the fact is not verified by it. */
export async function validateFact(
  factStore: FactStore,
  id: string,
  by: Actor,
  confidence = DEFAULT_VALIDATION_CONFIDENCE,
): Promise<{ judged: Judged; refusal?: string }> {
  const fact = knownFact(factStore, id);
  const before = await judgeOne(factStore, fact);
  const refusal = objectionToValidating(before, by, confidence);
  if (refusal) return { judged: before, refusal };

  // An actor's latest word counts, even if the clock has been set back since an earlier one.
  const at = Math.max(Date.now(), (before.validations.at(-1)?.at ?? 0) + 1);
  factStore.database.transaction(() => insertValidation(factStore.database, fact.id, { by, confidence, at }));
  const judged = await judgeOne(factStore, fact);
  if (judged.state === "verified") return { judged };
  if (by.kind === "person") return { judged, refusal: "a confidence of 0.5 or less is a doubt" };
  if (judged.state === "temporary")
    return { judged, refusal: "it has no evidence of its own, so only a person's word can verify it" };

  const { threshold } = factStore.repo.config.facts;
  return { judged, refusal: `the confidences ${fact.confidence} and ${confidence} do not average above ${threshold}` };
}

function objectionToValidating(judged: Judged, by: Actor, confidence: number): string | undefined {
  const { creator, review } = judged.fact;
  if (!isLive(judged)) return judged.reason;
  if (by.kind === "person") return undefined;
  if (review && confidence === DISMISSAL) return "only a person, or its review, can mark a finding as resolved";
  if (by.kind === "unidentified")
    return "no hook saw this call, and an agent that cannot be identified cannot validate";
  if (creator.kind === "unidentified")
    return "it is not known which agent recorded it, so only a person can validate it";
  return isSameActor(creator, by) ? "an agent cannot validate its own fact" : undefined;
}
