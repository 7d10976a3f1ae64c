/** What the command line and the MCP server share: who asks, and what they are then known to rely on. */

import { type Brief, candidatesFor, composeBrief, surroundingsOf } from "../brief/brief.ts";
import type { Actor } from "../facts/fact.ts";
import { judgeNow } from "../facts/graph.ts";
import { noteShown } from "../facts/news.ts";
import { type Filter, query, type SubjectAnswer } from "../facts/query.ts";
import { addFact, type Draft, validateFact } from "../facts/record.ts";
import { isLive, type Judged } from "../facts/state.ts";
import type { FactStore } from "../facts/store.ts";
import { describeFact, factLine } from "../facts/text.ts";
import { statusList } from "./checks.ts";

/** An agent that has been shown a fact is told if it stops holding. */
export function show(factStore: FactStore, actor: Actor, facts: readonly Judged[]): void {
  if (actor.kind === "agent") noteShown(factStore, actor, facts.filter(isLive));
}

export async function answerTo(
  factStore: FactStore,
  actor: Actor,
  subject: string,
  filter: Filter,
): Promise<SubjectAnswer> {
  const answer = await query(factStore, subject, filter);
  show(factStore, actor, [
    ...(answer.fact ? [answer.fact] : []),
    ...answer.refinements,
    ...answer.context,
    ...answer.conflicts,
  ]);
  return answer;
}

/** `rivals` are the facts that the new one conflicts with. */
export async function addFor(
  factStore: FactStore,
  actor: Actor,
  draft: Draft,
  cwd: string,
): Promise<{ judged: Judged; rivals: Judged[]; lines: string[] }> {
  const judged = await addFact(factStore, draft, actor, cwd);
  const { conflicts } = await query(factStore, judged.fact.subject);
  const rivals = conflicts.filter(({ fact }) => fact.id !== judged.fact.id);
  show(factStore, actor, [judged]);
  return {
    judged,
    rivals,
    lines: [...describeFact(judged), ...rivals.map((each) => `It conflicts with ${factLine(each)}`)],
  };
}

export async function validateFor(
  factStore: FactStore,
  actor: Actor,
  id: string,
  confidence: number | undefined,
): Promise<{ judged: Judged; refusal?: string; lines: string[] }> {
  const { judged, refusal } = await validateFact(factStore, id, actor, confidence);
  show(factStore, actor, [judged]);
  return {
    judged,
    refusal,
    lines: [...describeFact(judged), ...(refusal ? [`This does not verify it: ${refusal}.`] : [])],
  };
}

export async function briefFor(
  factStore: FactStore,
  actor: Actor,
  topics: readonly string[],
  budget = factStore.repo.config.facts.brief,
): Promise<Brief> {
  const { repo } = factStore;
  const checks =
    repo.config.checks.length > 0 ? statusList(repo, actor.kind === "agent" ? actor : undefined) : undefined;
  const surroundings = surroundingsOf(factStore, checks, topics);
  const candidates = candidatesFor(factStore, surroundings);
  const brief = composeBrief(factStore, surroundings, candidates, await judgeNow(factStore, candidates), budget);
  show(factStore, actor, brief.facts);
  return brief;
}
