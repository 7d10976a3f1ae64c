/** Who is to hear of a background run's result, and what they hear. */
import { basename } from "node:path";
import type { NamedCheck } from "../../config/trust.ts";
import { orUndefined } from "../../text/errors.ts";
import type { Repo } from "../../tree/repo.ts";
import { latestScan } from "../../tree/scan.ts";
import { failedAlready, failuresIn } from "../checks/diagnosis.ts";
import { definitionOf, type Extent, type Receipt, receiptsOf } from "../checks/receipt.ts";
import { judge } from "../checks/standing.ts";
import { type Finding, findingsFor } from "../findings/findings.ts";
import { startFor } from "../stop/start.ts";
import { noteTold, notYetTold } from "../stop/told.ts";
import { type SessionName, workOf } from "../stop/work.ts";
import { changeState } from "./control.ts";
import { type LateResult, type Listener, listenerIn, readState } from "./state.ts";
import { type Late, lateFailures, lateLine } from "./text.ts";

/** What a session is to hear of a receipt, if anything. `before` are the files as the run found them. */
export function resultFor(
  repo: Repo,
  receipt: Receipt,
  listener: Listener,
  before = receipt.tree,
): LateResult | undefined {
  const check = repo.config.checks.find(({ name }) => name === receipt.check);
  if (!check) return undefined;

  const result = { check: check.name, receipt: receipt.id, forAgent: false, forPerson: true };
  if (receipt.outcome === "passed") {
    return receipt.disturbed.length > 0 || findingsOn(repo, check, listener).length > 0 ? result : undefined;
  }
  // The agent can ask for the access that its sandbox denied us.
  if (receipt.outcome === "blocked" && receipt.inLentSandbox && !receipt.part) return { ...result, forAgent: true };
  if (receipt.outcome === "blocked" || receipt.outcome === "interrupted") return result;

  const { failing = [], failed = 0 } = receipt.tests ?? {};
  const judged = judge(repo, latestScan(repo));
  const known = [...listener.known, ...(receipt.part ? judged.failingAlone(check) : [])];
  const areKnown = failed > 0 && failing.length >= failed && failing.every((name) => known.includes(name));
  const earlier = receiptsOf(repo.evidenceStore, check.name).filter(({ id }) => listener.earlier.includes(id));
  if (areKnown || (earlier.length > 0 && earlier.every((run) => failedAlready(receipt, run)))) return undefined;

  const sinceWork = judged.compareFor(check, receipt.behind, listener.tree ?? before, before);
  const othersEdits = sinceWork.status === "stale" ? sinceWork.files : undefined;
  return { ...result, forAgent: true, isNew: earlier.length > 0, othersEdits };
}

function findingsOn(repo: Repo, check: NamedCheck, name: SessionName): readonly Finding[] {
  const present = latestScan(repo);
  const judged = judge(repo, present);
  const findingsOf = findingsFor(repo, present, judged, startFor(repo, undefined, name));
  return notYetTold(repo, name, findingsOf(judged.standingOf(check)));
}

/** Who can be told now, and what else each is being shown. */
export interface Audience {
  readonly agent: boolean;
  readonly person: boolean;
  readonly shownToAgent?: string;
  readonly shownToPerson?: string;
}

export interface Heard {
  readonly note?: string;
  readonly tell?: string;
}

/** Each result is given once to the agent and once to the person, whichever processes ask. */
export function takeResults(repo: Repo, name: SessionName, audience: Audience): Heard {
  const { evidenceStore } = repo;
  const lates = latesFor(repo, name);
  // A stop that shared the run may have sent the agent back before the result was stored.
  const sentBackFor = workOf(evidenceStore, name).returns?.receipts ?? [];

  const forAgent: Late[] = [];
  const forPerson: Late[] = [];
  changeState(evidenceStore, (state) => {
    const listener = listenerIn(state, name);
    if (!listener) return;

    listener.results = listener.results.filter((result) => {
      const late = lates.get(result.receipt);
      if (!late) return !lates.has(result.receipt);

      result.forAgent &&= !sentBackFor.includes(result.receipt) && !shows(audience.shownToAgent, late);
      result.forPerson &&= !shows(audience.shownToPerson, late);
      if (result.forAgent && audience.agent) forAgent.push(late);
      if (result.forPerson && audience.person) forPerson.push(late);
      result.forAgent &&= !audience.agent;
      result.forPerson &&= !audience.person;
      return result.forAgent || result.forPerson;
    });
  });

  noteTold(
    repo,
    name,
    forPerson.flatMap(({ findings }) => findings),
  );
  return {
    note: forAgent.length > 0 ? lateFailures(forAgent) : undefined,
    tell: forPerson.map(lateLine).join("\n") || undefined,
  };
}

/** By receipt, the results that wait for a session. */
export function latesFor(repo: Repo, name: SessionName): Map<string, Late | undefined> {
  const waiting = listenerIn(readState(repo.evidenceStore), name)?.results ?? [];
  return new Map(waiting.map((result) => [result.receipt, lateOf(repo, name, result)]));
}

/** Undefined if a later run, or a change of the check, has made it no news. */
function lateOf(repo: Repo, name: SessionName, result: LateResult): Late | undefined {
  const check = repo.config.checks.find((each) => each.name === result.check);
  const receipt = repo.evidenceStore.readRecord<Receipt>(`${result.receipt}.json`, 1);
  if (!check || receipt?.definition !== definitionOf(check)) return undefined;
  if (isOvertaken(repo, name, receipt)) return undefined;

  const earlier = result.isNew ? ("different" as const) : undefined;
  const late = { check, receipt, earlier, othersEdits: result.othersEdits, findings: [] };
  // A tool hook may have no time to look at every file.
  const present = orUndefined(() => latestScan(repo));
  if (!present) return receipt.outcome === "passed" ? undefined : { ...late, changed: undefined };

  const judged = judge(repo, present);
  const hasPassed = judged.standingOf(check).status === "passed";
  if (hasPassed !== (receipt.outcome === "passed" && receipt.disturbed.length === 0)) return undefined;
  if (hasPassed) {
    const findings = findingsOn(repo, check, name);
    return findings.length > 0 ? { ...late, findings, changed: [] } : undefined;
  }

  const freshness = judged.compareFor(check, receipt.behind, receipt.tree, present.tree);
  return {
    ...late,
    changed: freshness.status === "current" ? [] : freshness.status === "stale" ? freshness.files : undefined,
  };
}

/** Whether the check has passed since, or the session has seen it fail for itself. */
function isOvertaken({ evidenceStore }: Repo, { session }: SessionName, receipt: Receipt): boolean {
  const later = (extent: Extent) =>
    receiptsOf(evidenceStore, receipt.check, extent).filter(({ id }) => basename(id) > basename(receipt.id));
  const isOwnFailure = ({ by, outcome }: Receipt) =>
    outcome === "failed" && by.session === session && by.kind !== "background";
  const hasSameFailures = (part: Receipt) =>
    receipt.outcome === "failed" && failuresIn(receipt).every((name) => failuresIn(part).includes(name));
  return (
    later("receipts").some((each) => each.outcome === "passed" || isOwnFailure(each)) ||
    later("parts").some((each) => isOwnFailure(each) && hasSameFailures(each))
  );
}

/** Whether a text tells of this very failure, as that of a caller who has shared the run does. */
function shows(text: string | undefined, { check, receipt }: Late): boolean {
  const line = text?.split("\n").find((each) => each.includes(check.name) && /\bfailed\b/.test(each));
  return line !== undefined && (receipt.tests?.failing ?? []).slice(0, 3).every((name) => text?.includes(name));
}
