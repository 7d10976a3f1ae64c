/** What follows from an agent's report: the facts that it records or confirms, and the fault that it raises. */

import { cite } from "../facts/cite.ts";
import type { Actor, Fact } from "../facts/fact.ts";
import { query } from "../facts/query.ts";
import { addFact, MAX_CLAIM, validateFact } from "../facts/record.ts";
import type { Judged } from "../facts/state.ts";
import { type FactStore, openFactStore } from "../facts/store.ts";
import { AUDITOR, has, type Stage } from "../tasks/contract.ts";
import { type AttemptResult, REFUSED, type StageFault } from "../tasks/events.ts";
import { subjectOf, unaudited } from "../tasks/proofs.ts";
import type { Criterion } from "../tasks/request.ts";
import type { Task } from "../tasks/task.ts";
import { messageOf } from "../text/errors.ts";
import { listOf, quote } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { type Audit, readReport } from "../workflow/report.ts";
import type { Run } from "./context.ts";
import { findingsOf } from "./findings.ts";

export type Reported = Pick<AttemptResult, "report" | "fault" | "facts">;

/** What an auditor is asked to confirm. */
export interface Docket {
  readonly criteria: readonly Criterion[];
  readonly facts: readonly Judged[];
  /** The findings that it may clear. */
  readonly expectations: readonly { readonly id: string; readonly message: string }[];
}

const MAX_EXPECTATIONS = 100;

export async function docketOf(run: Run, stage: Stage): Promise<Docket> {
  const { task, repo, files } = run;
  const findings = stage.role === AUDITOR && task.request.criteria.length > 0 ? findingsOf(run) : [];
  const factStore = openFactStore(repo, { mayRun: true });
  const subjects = stage.exit.flatMap((condition) => (condition.kind === "fact" ? condition.subject : []));
  const answers = await Promise.all(subjects.map((subject) => query(factStore, subject)));
  return {
    criteria: has(stage, "criteria") ? unaudited(task, files.latest.tree) : [],
    facts: answers.flatMap(({ fact }) => (fact && fact.state !== "verified" ? fact : [])),
    expectations: findings
      .filter(({ kind }) => kind === "expectation")
      .slice(0, MAX_EXPECTATIONS)
      .map(({ message }, index) => ({ id: `e${index + 1}`, message })),
  };
}

const flawed = (flaw: string): StageFault => ({ type: "agent", cause: `its report ${flaw}` });

export async function takeReport(
  run: Run,
  stage: Stage,
  docket: Docket,
  by: Actor,
  text: string | undefined,
): Promise<Reported> {
  const read = readReport(text, stage, process.env);
  if ("flaw" in read) return { facts: [], fault: flawed(read.flaw) };

  const { audit } = read;
  const { failure, facts: drafts = [], cost, tokens, criteria, ...rest } = read.report;
  const cleared = audit?.cleared.length ? clearancesIn(audit, docket, run.task) : undefined;
  if (typeof cleared === "string") return { facts: [], fault: flawed(cleared) };

  const kept = { report: { ...rest, criteria: audit?.criteria, ...(stage.role === AUDITOR && { cleared }) } };
  const factStore = openFactStore(run.repo, { mayRun: true });
  const facts: Fact[] = [];
  try {
    if (audit) facts.push(...(await confirm(run, factStore, docket, audit, by)));
    for (const draft of drafts) facts.push((await addFact(factStore, draft, by, run.repo.worktree.root)).fact);
  } catch (error) {
    return { ...kept, facts, fault: flawed(`cannot be used: ${messageOf(error)}`) };
  }
  return {
    ...kept,
    facts,
    fault: failure
      ? { ...failure, cause: `the agent reports: ${failure.cause}` }
      : audit && refusalIn(audit, docket, stage),
  };
}

/** With the words of each finding in the place of its id. A text says what is wrong with them. */
function clearancesIn({ cleared }: Audit, { expectations }: Docket, { request }: Task) {
  const wordsOf = (id: string) => expectations.find((each) => each.id === id)?.message;
  const stray = cleared.find(
    ({ id, criterion }) => wordsOf(id) === undefined || !request.criteria.some((each) => each.id === criterion),
  );
  if (stray)
    return `clears ${quote(stray.id)} by the criterion ${quote(stray.criterion)}, and one of those does not exist`;
  return cleared.map(({ id, criterion }) => ({ finding: wordsOf(id), criterion }));
}

/** The task claims each criterion, and the auditor validates that. The commit keeps the fact off other branches. */
async function confirm(
  { task, repo }: Run,
  factStore: FactStore,
  docket: Docket,
  audit: Audit,
  auditor: Actor,
): Promise<Fact[]> {
  const { root } = repo.worktree;
  const claimant: Actor = { kind: "agent", host: "task", session: task.id, agent: "" };
  const met = docket.criteria.flatMap((criterion) => {
    const opinions = audit.criteria.filter(({ id }) => id === criterion.id);
    if (opinions.length === 0 && audit.verdict === "approve") throw new Error(`it says nothing of ${criterion.id}`);
    return opinions.length > 0 && opinions.every(({ met }) => met)
      ? { criterion, evidence: opinions.flatMap(({ evidence }) => evidence) }
      : [];
  });
  for (const { criterion, evidence } of met) {
    if (evidence.length === 0) throw new Error(`it cites no evidence for ${criterion.id}`);
    await cite(factStore, evidence, root, auditor);
  }

  const facts = docket.facts.flatMap(({ fact }) => (audit.confirmed.includes(fact.id) ? fact : []));
  for (const { criterion, evidence } of met) {
    const claim = redact(criterion.text).slice(0, MAX_CLAIM);
    const draft = { subject: subjectOf(task, criterion), claim, evidence: [...evidence, "commit:HEAD"], confidence: 1 };
    facts.push((await addFact(factStore, draft, claimant, root)).fact);
  }
  for (const { id } of facts) await validateFact(factStore, id, auditor, 1);
  return facts;
}

function refusalIn({ verdict, type, findings, criteria }: Audit, docket: Docket, stage: Stage): StageFault | undefined {
  const unmet = criteria.flatMap(({ id, met, note }) => {
    const text = docket.criteria.find((each) => each.id === id)?.text;
    return met ? [] : `${text ? quote(text) : id} is not met${note ? `: ${note}` : ""}`;
  });
  if (verdict === "approve" && unmet.length === 0) return undefined;

  const reasons = [...unmet, ...findings];
  return {
    type: type ?? "review",
    cause: `the auditor refused: ${listOf(reasons, 3) || "it gave no reason"}`,
    detail: reasons.join("\n").slice(0, 8000) || undefined,
    // Otherwise what it refuses may be a report, and the next may be another.
    sign: stage.basis === "tree" ? REFUSED : undefined,
  };
}
