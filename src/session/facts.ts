/** All that a hook does about facts. It is in the bundle for checks, loaded only for an event that needs it. */
import { candidatesFor, composeBrief, surroundingsOf } from "../brief/brief.ts";
import type { ContextName } from "../facts/given.ts";
import { graphOf, judgeGraph } from "../facts/graph.ts";
import { factNews, noteShown, type Touch } from "../facts/news.ts";
import { openFactStore } from "../facts/store.ts";
import type { Repo } from "../tree/repo.ts";

/** A hook runs no probe, and does not wait long for a writer. */
const IN_A_HOOK = { mayRun: false, waitMs: 300 };

/** Empty unless there is something to say of facts or tasks. */
export function briefAtStart(repo: Repo, context: ContextName, checks: string | undefined): string {
  const factStore = openFactStore(repo, IN_A_HOOK);
  const surroundings = surroundingsOf(factStore, checks);
  const candidates = candidatesFor(factStore, surroundings);
  const verdicts = judgeGraph(factStore, graphOf(factStore.database, candidates));
  const { text, facts, doubts, omitted } = composeBrief(
    factStore,
    surroundings,
    candidates,
    verdicts,
    repo.config.facts.brief,
  );

  noteShown(factStore, context, facts);
  return facts.length + doubts.length + omitted + surroundings.openTasks > 0 ? text : "";
}

export function newsOfFacts(
  repo: Repo,
  context: ContextName,
  suspects: readonly string[],
  touches: readonly Touch[],
  room: number,
): string {
  return factNews(openFactStore(repo, { ...IN_A_HOOK, hurried: true }), context, suspects, touches, room);
}
