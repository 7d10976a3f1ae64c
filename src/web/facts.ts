/** Facts for the page. A page that is left open runs no probe, so it goes by the readings that there are. */

import { judgeNow, type Verdicts } from "../facts/graph.ts";
import { historyOf } from "../facts/history.ts";
import { findConflicts, listFacts, query } from "../facts/query.ts";
import { knownFact } from "../facts/record.ts";
import { allLinksTo, factsBelow } from "../facts/records.ts";
import { type FactState, inputsOf, isLive, type Judged } from "../facts/state.ts";
import { type FactStore, openFactStore } from "../facts/store.ts";
import { describeActor, howToVerify, referenceTo } from "../facts/text.ts";
import type { Project } from "../runner/project.ts";

const factStoreIn = ({ repo }: Project): FactStore => openFactStore(repo, { mayRun: false });

function rowOf({ fact: { id, subject, claim }, state, reason }: Judged) {
  return { id, subject, claim, state, reason };
}

/** With no `state`, all that are not archived. */
export async function factList(project: Project, words: string, state: FactState | undefined, limit: number) {
  const isWanted = (judged: Judged) => (state ? judged.state === state : judged.state !== "archived");
  const { facts, more } = await listFacts(factStoreIn(project), { words }, limit, isWanted);
  return { facts: facts.map(rowOf), more, isEmpty: factsBelow(project.database, "", 1).length === 0 };
}

export async function conflictList(project: Project, limit: number) {
  const { answers, more } = await findConflicts(factStoreIn(project), limit);
  return { conflicts: answers.map(({ subject, conflicts }) => ({ subject, facts: conflicts.map(rowOf) })), more };
}

export async function factView(project: Project, id: string) {
  const factStore = factStoreIn(project);
  const fact = knownFact(factStore, id);
  const verdicts = await judgeNow(factStore, [fact]);
  const judged = verdicts.get(fact.id);
  if (!judged) throw new Error(`${fact.id} could not be judged.`);

  const { history, ...data } = historyOf({ ...judged, to: allLinksTo(factStore.database, fact.id) }, verdicts).data;
  const { conflicts } = await query(factStore, fact.subject);
  const rivals = conflicts.filter((each) => each.fact.id !== fact.id);
  return {
    ...data,
    history: history.map((entry) => ({ ...entry, by: describeActor(entry.by) })),
    advice: isLive(judged) || judged.state === "archived" ? null : howToVerify(judged),
    rivals: rivals.length < conflicts.length ? rivals.map(rowOf) : [],
    why: whyOf(judged, verdicts),
  };
}

interface WhyNode {
  readonly id: string;
  readonly isFact: boolean;
  readonly label: string;
  readonly state: FactState;
  readonly reason?: string;
}

const MAX_FACTS = 40;

/** What a fact's state follows from, the nearest first. An arrow runs from a fact to what bears on it. */
function whyOf(start: Judged, verdicts: Verdicts) {
  const nodes: WhyNode[] = [];
  const edges: { from: string; to: string; label?: string }[] = [];
  const reached = new Set([start.fact.id]);
  let isCut = false;
  for (const id of reached) {
    const judged = verdicts.get(id);
    const { state = "unknown", reason = judged ? undefined : "it is not in this store" } = judged ?? {};
    nodes.push({ id, isFact: judged !== undefined, label: judged?.fact.subject ?? id, state, reason });
    if (!judged) continue;

    for (const node of evidenceNodes(judged)) {
      nodes.push(node);
      edges.push({ from: id, to: node.id });
    }
    for (const input of inputsOf(judged)) {
      if (reached.size < MAX_FACTS) reached.add(input);
      const isBase = judged.from.some(({ type, target }) => type === "depends_on" && target === input);
      if (reached.has(input)) edges.push({ from: id, to: input, label: isBase ? "depends on" : "overridden by" });
      else isCut = true;
    }
  }
  return { nodes, edges, isCut };
}

function evidenceNodes({ fact, tested, confirmedBy }: Judged): WhyNode[] {
  const evidence = fact.evidence.map((each, index): WhyNode => {
    const now = tested[index];
    const reason = now?.status === "current" ? undefined : now?.reason;
    const label = referenceTo(each, now);
    return { id: `${fact.id} ${index}`, isFact: false, label, state: now?.status ?? "unknown", reason };
  });
  const label = confirmedBy && `validated by ${describeActor(confirmedBy.by)}`;
  return label ? [...evidence, { id: `${fact.id} validation`, isFact: false, label, state: "verified" }] : evidence;
}
