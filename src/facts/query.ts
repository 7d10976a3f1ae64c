import type { Database } from "../store/database.ts";
import type { Fact, LinkType } from "./fact.ts";
import { judgeNow, type Verdicts } from "./graph.ts";
import { contestedSubjects, factById, factsAbout, factsBelow, factsWith, linksFrom, linksTo } from "./records.ts";
import { isLive, type Judged } from "./state.ts";
import type { FactStore } from "./store.ts";

export interface Filter {
  readonly verified?: boolean;
  /** The window in which facts were recorded, in milliseconds since 1970. */
  readonly since?: number;
  readonly until?: number;
}

/** The smallest consistent answer about one subject. */
export interface SubjectAnswer {
  readonly subject: string;
  /** Undefined if no fact holds, or if those that do disagree. */
  readonly fact?: Judged;
  readonly refinements: readonly Judged[];
  readonly context: readonly Judged[];
  /** Facts that bear on the answer, and are not given: an override of it, a refinement of it, or what it refines. */
  readonly withheld: readonly Judged[];
  /** Live facts that disagree with one another. */
  readonly conflicts: readonly Judged[];
  readonly stale: readonly Judged[];
  readonly unknown: readonly Judged[];
}

export async function query(factStore: FactStore, subject: string, filter: Filter = {}): Promise<SubjectAnswer> {
  const own = factsAbout(factStore.database, subject.trim());
  return answerFrom(subject.trim(), own, await judgeNow(factStore, withNeighbours(factStore.database, own)), filter);
}

/** The facts, with those that an answer about them can draw on. */
export function withNeighbours(database: Database, facts: readonly Fact[]): Fact[] {
  const all = new Map(facts.map((fact) => [fact.id, fact]));
  const given = new Set(all.keys());
  for (const id of all.keys()) {
    const overridden = linksFrom(database, id).flatMap(({ type, target }) =>
      type === "overrides" && given.has(id) ? target : [],
    );
    const adding = linksTo(database, id).flatMap(({ type, source }) =>
      type === "refines" || type === "contextualizes" ? source : [],
    );
    for (const other of [...overridden, ...adding]) {
      const fact = all.get(other) ?? factById(database, other);
      if (fact) all.set(other, fact);
    }
  }
  return [...all.values()];
}

const RANKS: Partial<Record<Judged["state"], number>> = { verified: 2, current: 1 };

/** By verification, then confidence, then the latest first. */
export function byRank(a: Judged, b: Judged): number {
  return (
    (RANKS[b.state] ?? 0) - (RANKS[a.state] ?? 0) ||
    b.fact.confidence - a.fact.confidence ||
    b.fact.createdAt - a.fact.createdAt
  );
}

export function answerFrom(
  subject: string,
  own: readonly Fact[],
  verdicts: Verdicts,
  { verified, since = 0, until = Infinity }: Filter = {},
): SubjectAnswer {
  const isInWindow = ({ fact }: Judged) => fact.createdAt >= since && fact.createdAt <= until;
  const isUsable = (judged: Judged) => isInWindow(judged) && (verified ? judged.state === "verified" : isLive(judged));
  const usable = (ids: readonly string[]) =>
    ids
      .flatMap((id) => verdicts.get(id) ?? [])
      .filter(isUsable)
      .sort(byRank);

  const all = own.flatMap(({ id }) => verdicts.get(id) ?? []).filter(isInWindow);
  const live = all.filter(isUsable).sort(byRank);
  const ids = new Set(live.map(({ fact }) => fact.id));
  // A fact that only adds to another of its subject is no rival to that one, nor to what takes that one's place.
  const standingAlone = live.filter((judged) => !addsTo(judged, ids));
  const mains = standingAlone.filter((judged) => !addsTo(judged, new Set(own.map(({ id }) => id)), "validates"));
  const rivals = mains.length > 0 ? mains : standingAlone;

  const disputes = [...verdicts.values()].flatMap(({ fact, disputedBy }) =>
    disputedBy !== undefined && !verified && (ids.has(fact.id) || ids.has(disputedBy)) ? [fact.id, disputedBy] : [],
  );
  const differ = new Set(rivals.map(({ fact }) => fact.claim.trim().replace(/\s+/g, " "))).size > 1;
  const disagreeing = usable([...new Set([...(differ ? rivals.map(({ fact }) => fact.id) : []), ...disputes])]);
  const conflicts = disagreeing.length > 1 ? disagreeing : [];

  const fact = conflicts.length > 0 ? undefined : rivals[0];
  const sourcesOf = ({ to }: Judged, wanted: LinkType) =>
    to.flatMap(({ type, source }) => (type === wanted && verdicts.get(source)) || []);
  const refined = new Set(fact ? rivals : []);
  for (const each of refined)
    for (const refinement of isUsable(each) ? sourcesOf(each, "refines") : []) refined.add(refinement);

  const details = [...refined].filter((each) => !rivals.includes(each));
  const refinedByIt = (fact?.from ?? []).flatMap(
    ({ type, target }) => (type === "refines" && verdicts.get(target)) || [],
  );
  const bearing = [...details, ...refinedByIt, ...(fact ? sourcesOf(fact, "overrides") : [])];
  return {
    subject,
    fact,
    conflicts,
    refinements: details.filter(isUsable).sort(byRank),
    withheld: bearing.filter((each) => !isUsable(each) && each.state !== "archived"),
    context: [...new Set((fact ? rivals : []).flatMap((each) => sourcesOf(each, "contextualizes")))]
      .filter(isUsable)
      .sort(byRank),
    stale: all.filter(({ state }) => state === "stale"),
    unknown: all.filter(({ state }) => state === "unknown"),
  };
}

function addsTo({ from }: Judged, ids: ReadonlySet<string>, except?: LinkType): boolean {
  return from.some(
    ({ type, target }) => type !== "overrides" && type !== "depends_on" && type !== except && ids.has(target),
  );
}

const PAGE = 500;

/** The latest facts with that start of a subject, or with those words, that pass `test`; and whether there are more. */
export async function listFacts(
  factStore: FactStore,
  search: { readonly prefix: string } | { readonly words: string },
  limit: number,
  test: (judged: Judged) => boolean,
): Promise<{ facts: Judged[]; more: boolean }> {
  const facts: Judged[] = [];
  for (let offset = 0; facts.length <= limit; offset += PAGE) {
    const page =
      "prefix" in search
        ? factsBelow(factStore.database, search.prefix, PAGE, offset)
        : factsWith(factStore.database, search.words, PAGE, offset);
    const verdicts = await judgeNow(factStore, page);
    facts.push(...page.flatMap(({ id }) => verdicts.get(id) ?? []).filter(test));
    if (page.length < PAGE) break;
  }
  return { facts: facts.slice(0, limit), more: facts.length > limit };
}

/** The answers that are a conflict, among the latest `limit` subjects that could have one. */
export async function findConflicts(
  factStore: FactStore,
  limit: number,
): Promise<{ answers: SubjectAnswer[]; more: boolean }> {
  const { database } = factStore;
  const subjects = contestedSubjects(database, limit + 1);
  const own = new Map(subjects.slice(0, limit).map((subject) => [subject, factsAbout(database, subject)]));
  const verdicts = await judgeNow(factStore, withNeighbours(database, [...own.values()].flat()));
  const answers = [...own].map(([subject, facts]) => answerFrom(subject, facts, verdicts));
  return { answers: answers.filter(({ conflicts }) => conflicts.length > 0), more: subjects.length > limit };
}
