import { compare, type Freshness } from "../../basis/compare.ts";
import { memo } from "../../basis/memo.ts";
import type { Difference, Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { filesAt } from "../../tree/listings.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { isAmong, overlaps, type TestPick } from "../related/picks.ts";
import { type UsedChanges, usedChanges } from "../used/changes.ts";
import { failuresIn } from "./diagnosis.ts";
import { byproducts } from "./outputs.ts";
import { partialSince } from "./partial.ts";
import { definitionOf, hasVerdict, type Receipt, receiptsOf } from "./receipt.ts";

type Status = "passed" | "failed" | "stale" | "missing" | "blocked" | "unknown";

/** What is known of a check on the files as they are. */
export interface Standing {
  readonly check: NamedCheck;
  readonly status: Status;
  /** Why it is stale or unknown, where that is not simply that files have changed. */
  readonly because?: "disturbed" | "redefined" | "uncovered" | "unseen" | "used";
  /** The receipt that decides, which for a failure may be a part's. For a stale check, the latest. */
  readonly receipt?: Receipt;
  /** The files that make it stale, or the programs and variables. */
  readonly changed: readonly string[];
  /** Why the agent's latest run was partial, if that came after the latest receipt. */
  readonly partial?: string;
  /** While it has no verdict on these files: how many of its tests are known to pass on them. */
  readonly passingTests?: number;
}

export interface Judge {
  standingOf(check: NamedCheck): Standing;
  /** A check's receipts under its present definition, the latest first. */
  receiptsOf(check: NamedCheck): readonly Receipt[];
  /** The latest receipt that says how a check did on a tree. For the present's own, all else that it used must hold too. */
  receiptOn(check: NamedCheck, tree: Tree, isWanted?: (receipt: Receipt) => boolean): Receipt | undefined;
  /** The runs of some of a check's tests under its present definition, on any files, the latest first. */
  partsOf(check: NamedCheck): readonly Receipt[];
  /** Those of them that say how their tests did on a tree. */
  partsOn(check: NamedCheck, tree: Tree): readonly Receipt[];
  /** The latest of those that failed, unless what failed in it has passed since, or only fails alone. */
  failingPartOn(check: NamedCheck, tree: Tree): Receipt | undefined;
  /** The tests that have failed in a part on files on which the whole check passed. They may need others before them. */
  failingAlone(check: NamedCheck): readonly string[];
  readonly usedSince: UsedChanges;
  /** Whether the files that a check rests on are the same in two trees. */
  compareFor(check: NamedCheck, behind: readonly string[], before: Tree, after: Tree): Freshness;
}

/** Compares receipts with the present. It reads each receipt once, so a new run needs a new judge. */
export function judge(repo: Repo, present: Scan): Judge {
  const isByproduct = byproducts(repo, present);
  const usedSince = usedChanges(repo, present);
  const everyReceipt = memo((name: string) => receiptsOf(repo.evidenceStore, name));
  const everyPart = memo((name: string) => receiptsOf(repo.evidenceStore, name, "parts"));
  const asDefined = (check: NamedCheck, receipts: readonly Receipt[]) => {
    const own = definitionOf(check);
    return receipts.filter(({ definition }) => definition === own);
  };
  const ownReceipts = (check: NamedCheck) => asDefined(check, everyReceipt(check.name));
  const partsOf = (check: NamedCheck) => asDefined(check, everyPart(check.name));

  const compareFor: Judge["compareFor"] = (check, behind, before, after) => {
    let covers: ((path: string) => boolean) | undefined;
    const restsOn = (change: Difference) => {
      covers ??= coveredBy(coverageOf(check, behind));
      return covers(change[0]) && !isByproduct(check, change);
    };
    return compare({ kind: "files", tree: before, restsOn }, filesAt(repo.evidenceStore, after));
  };
  const holds = (check: NamedCheck, receipt: Receipt, tree: Tree) =>
    hasVerdict(receipt) &&
    receipt.disturbed.length === 0 &&
    compareFor(check, receipt.behind, receipt.tree, tree).status === "current" &&
    (tree !== present.tree || usedSince(check, receipt).length === 0);
  const receiptOn: Judge["receiptOn"] = (check, tree, isWanted = () => true) =>
    ownReceipts(check).find((each) => holds(check, each, tree) && isWanted(each));
  const partsOn: Judge["partsOn"] = (check, tree) => partsOf(check).filter((each) => holds(check, each, tree));

  const failingAlone = memo((check: NamedCheck) =>
    partsOf(check)
      .filter(({ outcome, tree }) => outcome === "failed" && receiptOn(check, tree)?.outcome === "passed")
      .flatMap(failuresIn),
  );

  function failingPartOn(check: NamedCheck, tree: Tree): Receipt | undefined {
    const parts = partsOn(check, tree);
    const failsOnlyAlone = (part: Receipt) => failuresIn(part).every((name) => failingAlone(check).includes(name));
    return parts.find(
      (each, index) => each.outcome === "failed" && !hasPassedIn(parts.slice(0, index), each) && !failsOnlyAlone(each),
    );
  }

  /** A whole run on these files outranks any part. */
  function standingOf(check: NamedCheck): Standing {
    const whole = standingByWholeRuns(check);
    if (whole.status !== "stale" && whole.status !== "missing") return whole;

    const failure = failingPartOn(check, present.tree);
    if (failure) return { check, status: "failed", receipt: failure, changed: [] };
    return { ...whole, passingTests: passingTestsIn(partsOn(check, present.tree)) || undefined };
  }

  function standingByWholeRuns(check: NamedCheck): Standing {
    if (check.doubt) return { check, status: "unknown", changed: [] };
    // With a mistyped pattern, a receipt would never go stale.
    if (check.inputs.length > 0 && !present.some(coveredBy(coverageOf(check, []))))
      return { check, status: "unknown", because: "uncovered", changed: [] };

    const latest = ownReceipts(check).find(hasVerdict);
    const partial = partialSince(repo.evidenceStore, check.name, latest?.startedAt ?? 0);
    const current = receiptOn(check, present.tree);
    if (current) return { check, status: statusOf(current), receipt: current, changed: [], partial };

    const receipt = latest ?? everyReceipt(check.name).find(hasVerdict);
    if (!receipt) return { check, status: "missing", changed: [], partial };
    if (!latest) return { check, status: "stale", because: "redefined", receipt, changed: [], partial };

    const freshness = compareFor(check, receipt.behind, receipt.tree, present.tree);
    // A receipt whose files are no longer known proves nothing, and a new run mends that.
    if (freshness.status === "unknown") return { check, status: "stale", receipt, changed: [], partial };
    if (freshness.status === "stale") return { check, status: "stale", receipt, changed: freshness.files, partial };
    if (receipt.disturbed.length > 0)
      return { check, status: "stale", because: "disturbed", receipt, changed: receipt.disturbed, partial };

    const changed = usedSince(check, receipt).flatMap(({ name, isUnseen }) => (isUnseen ? [] : name));
    if (changed.length > 0) return { check, status: "stale", because: "used", receipt, changed, partial };
    // A failure stands until something is seen to have changed.
    if (receipt.outcome !== "passed") return { check, status: statusOf(receipt), receipt, changed, partial };
    return { check, status: "unknown", because: "unseen", changed };
  }

  return {
    standingOf,
    receiptsOf: ownReceipts,
    receiptOn,
    partsOf,
    partsOn,
    failingPartOn,
    failingAlone,
    usedSince,
    compareFor,
  };
}

/** Whether a check that could run has no whole run on these files. */
export function isOpen({ status, receipt }: Standing): boolean {
  return status === "stale" || status === "missing" || receipt?.part !== undefined;
}

function hasPassedIn(later: readonly Receipt[], { command, part }: Receipt): boolean {
  const passed = later.flatMap((each) => each.part?.passed ?? []);
  if (part?.failed.length) return part.failed.every((pick) => isAmong(pick, passed));
  return later.some((each) => each.outcome === "passed" && each.command === command);
}

/** A part that may share a test with another is left out, so that none counts twice. */
function passingTestsIn(parts: readonly Receipt[]): number {
  const counted: TestPick[] = [];
  let total = 0;
  for (const { part, tests } of parts.toSorted((a, b) => (b.tests?.passed ?? 0) - (a.tests?.passed ?? 0))) {
    if (!part?.passed.length || part.passed.some((pick) => overlaps(pick, counted))) continue;

    counted.push(...part.passed);
    total += tests?.passed ?? 0;
  }
  return total;
}

function statusOf({ outcome }: Receipt): Status {
  return outcome === "passed" || outcome === "blocked" ? outcome : "failed";
}
