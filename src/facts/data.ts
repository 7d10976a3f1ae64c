/** Facts as JSON. */

import { iso } from "../text/time.ts";
import type { SubjectAnswer } from "./query.ts";
import type { Judged } from "./state.ts";
import { howToVerify, provenanceOf, referenceTo } from "./text.ts";

export function factData(judged: Judged) {
  const { fact, state, reason = null, tested, from, overriddenBy = null } = judged;
  const { id, subject, claim, confidence, creator, commit, review } = fact;
  const evidence = fact.evidence.map((each, index) => {
    const now = tested[index];
    const lines = each.kind === "lines" && now?.status === "current" ? now : each;
    return {
      kind: each.kind,
      ref: referenceTo(each, now),
      status: now?.status,
      path: "path" in lines ? lines.path : undefined,
      ...("range" in lines ? lines.range : {}),
      change: now?.status === "current" ? undefined : now?.change,
      was:
        each.kind === "probe"
          ? each.output
          : each.kind === "check"
            ? each.summary
            : each.kind === "spec"
              ? each.declared
              : undefined,
    };
  });

  return {
    id,
    subject,
    claim,
    state,
    reason,
    confidence,
    evidence,
    creator,
    createdAt: iso(fact.createdAt),
    commit,
    review,
    links: from.map(({ type, target, by, at }) => ({ type, target, by, at: iso(at) })),
    overriddenBy,
    provenance: provenanceOf(judged),
    next: state === "stale" || state === "unknown" ? howToVerify(judged) : undefined,
  };
}

export function answerData({ fact, stale, conflicts, unknown, refinements, context, withheld }: SubjectAnswer): object {
  const lists = { stale, conflicts, unknown, refinements, context };
  return {
    fact: fact ? factData(fact) : null,
    withheld: withheld.map((each) => each.fact.id),
    ...Object.fromEntries(Object.entries(lists).map(([key, list]) => [key, list.map(factData)])),
  };
}
