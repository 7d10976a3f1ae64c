/** Whether a stage's conditions hold. Each is looked at here, and none is taken from the agent. */
import { parse } from "yaml";
import { query } from "../facts/query.ts";
import { openFactStore } from "../facts/store.ts";
import { factLine } from "../facts/text.ts";
import { AUDITOR, type Condition, type Stage } from "../tasks/contract.ts";
import type { Payload, StageFault } from "../tasks/events.ts";
import { unaudited } from "../tasks/proofs.ts";
import { proofOf, requiredChecks } from "../tasks/task.ts";
import { messageOf, orUndefined } from "../text/errors.ts";
import { counted } from "../text/numbers.ts";
import { listOf, plain, quote } from "../text/plain.ts";
import { filesOnDisk } from "../tree/content.ts";
import { selectorOf } from "../tree/patterns.ts";
import { featuresIn, pickIn, proofIn, type ValueOrFlaw } from "../workflow/feature-reports.ts";
import { draftIn } from "../workflow/forest/draft.ts";
import { misfit } from "../workflow/json-schema.ts";
import { resultOf } from "../workflow/next.ts";
import { realPath } from "../workspace/files.ts";
import { probeEnvironment, runChecks } from "./checks.ts";
import type { Run } from "./context.ts";
import { proveFeature } from "./features.ts";
import { findingsOf } from "./findings.ts";
import { compareImpact } from "./impact.ts";

/** `consequences` are logged with the milestone. `pending`: only the stage's auditor can say, and has not. */
export type ConditionResult =
  | { readonly evidence: readonly string[]; readonly consequences?: readonly Payload[] }
  | { readonly fault: StageFault }
  | { readonly pending: true };

const holds = (...evidence: string[]): ConditionResult => ({ evidence });
const fails = (type: StageFault["type"], cause: string): ConditionResult => ({ fault: { type, cause } });

export async function judgeConditions(
  run: Run,
  stage: Stage,
  conditions: readonly Condition[],
): Promise<ConditionResult> {
  const { tree } = run.files.latest;
  const first = await judgeInOrder(run, stage, conditions);
  // A check has written its outputs, so what was looked at before it must be looked at again.
  return "fault" in first || run.files.latest.tree === tree ? first : judgeInOrder(run, stage, conditions);
}

async function judgeInOrder(run: Run, stage: Stage, conditions: readonly Condition[]): Promise<ConditionResult> {
  const evidence: string[] = [];
  const consequences: Payload[] = [];
  let pending = false;
  for (const condition of conditions) {
    const verdict = await judgeCondition(run, stage, condition);
    if ("fault" in verdict) return verdict;
    pending ||= "pending" in verdict;
    if ("pending" in verdict) continue;

    evidence.push(...verdict.evidence);
    consequences.push(...(verdict.consequences ?? []));
  }
  return pending ? { pending } : { evidence: [...new Set(evidence)], consequences };
}

function judgeCondition(run: Run, stage: Stage, condition: Condition): ConditionResult | Promise<ConditionResult> {
  const report = run.task.results.get(stage.name)?.report;
  switch (condition.kind) {
    case "checks":
      return checksPass(run, condition.names.length > 0 ? condition.names : requiredChecks(run.task));
    case "diff":
      return diffIsThere(run);
    case "scope":
      return staysInScope(run, stage, condition.patterns);
    case "artifact":
      return artifactFits(run, condition);
    case "report":
      // One that does not fit has failed its attempt.
      return holds("its report fits the schema");
    case "fact":
      return factIsVerified(run, stage, condition.subject);
    case "integrity":
      return nothingIsWeakened(run);
    case "criteria":
      return criteriaHaveEvidence(run, stage);
    case "audit":
      return auditorApproved(run, stage);
    case "environment":
      return environmentIsUp(run);
    case "impact":
      return compareImpact(run);
    case "features":
      return taking(featuresIn(report), (features) => ({
        evidence: [`${counted(features.length, "feature")} listed`],
        consequences: [{ type: "listed", features }],
      }));
    case "pick":
      return taking(pickIn(run.task, report), (feature) => ({
        evidence: [`it picked ${feature}`],
        consequences: [{ type: "picked", feature, tree: run.files.latest.tree }],
      }));
    case "contract":
      return taking(proofIn(run.task, report), ({ check, tests }) =>
        holds(`it names ${counted(tests.length, "test")} in check ${check}`),
      );
    case "forest":
      return taking(draftIn(report, run.repo.config.checks), ({ plan }) =>
        holds(`its forest of ${counted(plan.tasks.length, "task")} is valid`),
      );
    case "proof":
      return proveFeature(run).then((fault) =>
        fault ? { fault } : holds("the checks pass, with the feature's tests"),
      );
  }
}

function taking<Value>(reading: ValueOrFlaw<Value>, take: (value: Value) => ConditionResult): ConditionResult {
  return "flaw" in reading ? fails("agent", reading.flaw) : take(reading.value);
}

async function checksPass(run: Run, names: readonly string[]): Promise<ConditionResult> {
  const fault = await runChecks(run, names);
  if (fault) return { fault };

  const { tree } = run.files.latest;
  return holds(
    ...names.map(
      (name) => `check ${name} ${proofOf(run.task, name, tree)?.summary ?? "fails only as it did on the base"}`,
    ),
  );
}

function diffIsThere({ files, task }: Run): ConditionResult {
  const { changed } = files.latest;
  if (changed.length === 0 && task.merged?.isAbsorbed) return holds("other tasks have made the same change");
  return changed.length > 0
    ? holds(`${counted(changed.length, "file")} changed`)
    : fails("incomplete", "no file has changed");
}

function staysInScope(run: Run, stage: Stage, own: readonly string[]): ConditionResult {
  const patterns = own.length > 0 ? own : run.task.request.scope;
  if (patterns.length === 0) return holds();

  const isInScope = selectorOf(patterns);
  const judged = own.length > 0 && stage.access === "write" ? changesOf(run, stage) : run.files.latest.changed;
  const outside = judged.filter((path) => !isInScope(path));
  return outside.length > 0
    ? fails("scope", `${listOf(outside, 10)} changed, and only ${listOf(patterns, 10)} may`)
    : holds(`the changes stay in ${listOf(patterns)}`);
}

/** What a stage's attempts have changed, and not changed back. */
function changesOf({ task, files }: Run, { name }: Stage): string[] {
  const changed = task.changed.get(name);
  if (!changed) return [];

  // Git may have collected the earlier tree.
  const net = orUndefined(() => files.between(changed.from, files.latest.tree)) ?? files.latest.changed;
  // What came with a later base is nobody's change.
  return net.filter((path) => changed.paths.has(path) && (!task.isRebased || files.latest.changed.includes(path)));
}

function artifactFits(
  { repo, files }: Run,
  { path, schema }: Extract<Condition, { kind: "artifact" }>,
): ConditionResult {
  const { root } = repo.worktree;
  const isThere = files.latest.present.hashOf(path) !== "" && realPath(`${root}/${path}`).startsWith(`${root}/`);
  if (!isThere) return fails("incomplete", `${path} is missing, or git ignores it`);

  const text = filesOnDisk(root).read(path);
  if (!text?.trim()) return fails("incomplete", `${path} is empty, or larger than 2 MB`);
  if (!schema) return holds(`${path} exists`);

  try {
    const flaw = misfit(/\.ya?ml$/i.test(path) ? parse(text, { logLevel: "error" }) : JSON.parse(text), schema);
    return flaw ? fails("incomplete", `${path} does not fit its schema: ${flaw}`) : holds(`${path} fits its schema`);
  } catch (error) {
    return fails("incomplete", `${path} cannot be read: ${plain(messageOf(error))}`);
  }
}

function isAuditDue({ task, files }: Run, stage: Stage): boolean {
  return stage.role === AUDITOR && !resultOf(task, stage, files.latest.tree);
}

async function factIsVerified(run: Run, stage: Stage, subject: string): Promise<ConditionResult> {
  const { fact, conflicts } = await query(openFactStore(run.repo, { mayRun: true }), subject);
  if (fact?.state === "verified") return holds(factLine(fact));
  if (fact && isAuditDue(run, stage)) return { pending: true };

  const state = fact ? "is not verified" : conflicts.length > 0 ? "is disputed" : "is not recorded, or no longer holds";
  return fails("incomplete", `the fact ${quote(subject)} ${state}`);
}

/** A changed expectation may be meant, so it is left to the auditor or a gate. */
function nothingIsWeakened(run: Run): ConditionResult {
  const findings = findingsOf(run).flatMap(({ kind, message }) => (kind === "expectation" ? [] : message));
  return findings.length > 0 ? fails("integrity", findings.join("; ")) : holds("no test or check was weakened");
}

async function criteriaHaveEvidence(run: Run, stage: Stage): Promise<ConditionResult> {
  const { criteria } = run.task.request;
  const names = criteria.length > 0 ? criteria.flatMap(({ checks }) => checks) : requiredChecks(run.task);
  const checked = await checksPass(run, names);
  if (!("evidence" in checked) || criteria.length === 0) return checked;

  const open = unaudited(run.task, run.files.latest.tree);
  if (open.length === 0) return holds(...checked.evidence, "every criterion has evidence");
  return isAuditDue(run, stage)
    ? { pending: true }
    : fails("incomplete", `nothing proves ${listOf(open.map(({ text }) => quote(text)))}`);
}

function auditorApproved({ task, files }: Run, stage: Stage): ConditionResult {
  // A refusal has failed its attempt.
  const result = resultOf(task, stage, files.latest.tree);
  return result ? holds(`the auditor ${result.agent} approved`) : { pending: true };
}

async function environmentIsUp(run: Run): Promise<ConditionResult> {
  const fault = await probeEnvironment(run);
  return fault
    ? { fault }
    : holds(...(run.repo.config.tasks?.environment ?? []).map((name) => `probe ${name} answers`));
}
