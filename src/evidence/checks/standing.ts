import { compare, type Freshness } from "../../basis/compare.ts";
import type { Difference, Tree } from "../../basis/tree.ts";
import type { NamedCheck } from "../../config/trust.ts";
import { coveredBy } from "../../tree/coverage.ts";
import { filesAt } from "../../tree/listings.ts";
import { coverageOf } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { byproducts } from "./outputs.ts";
import { partialSince } from "./partial.ts";
import { definitionOf, hasVerdict, type Receipt, receiptsOf } from "./receipt.ts";

type Status = "passed" | "failed" | "stale" | "missing" | "blocked" | "unknown";

/** What is known of a check on the files as they are. */
export interface Standing {
  readonly check: NamedCheck;
  readonly status: Status;
  /** Why it is stale or unknown, where that is not simply that files have changed. */
  readonly because?: "disturbed" | "redefined" | "uncovered";
  /** The receipt that decides. For a stale check, the latest. */
  readonly receipt?: Receipt;
  /** The files that make it stale. */
  readonly changed: readonly string[];
  /** Why the agent's latest run was partial, if that came after the latest receipt. */
  readonly partial?: string;
}

export interface Judge {
  standingOf(check: NamedCheck): Standing;
  /** A check's receipts under its present definition, the latest first. */
  receiptsOf(check: NamedCheck): readonly Receipt[];
  /** The latest receipt that says how a check did on a tree. */
  receiptOn(check: NamedCheck, tree: Tree): Receipt | undefined;
  /** Whether the files that a check rests on are the same in two trees. */
  compareFor(check: NamedCheck, behind: readonly string[], before: Tree, after: Tree): Freshness;
}

/** Compares receipts with the present. It reads each receipt once, so a new run needs a new judge. */
export function judge(repo: Repo, present: Scan): Judge {
  const isByproduct = byproducts(repo, present);
  const all = new Map<string, Receipt[]>();
  const everyReceipt = ({ name }: NamedCheck) => {
    all.set(name, all.get(name) ?? receiptsOf(repo.evidenceStore, name));
    return all.get(name) ?? [];
  };
  const ownReceipts = (check: NamedCheck) => {
    const own = definitionOf(check);
    return everyReceipt(check).filter(({ definition }) => definition === own);
  };

  const compareFor: Judge["compareFor"] = (check, behind, before, after) => {
    let covers: ((path: string) => boolean) | undefined;
    const restsOn = (change: Difference) => {
      covers ??= coveredBy(coverageOf(check, behind));
      return covers(change[0]) && !isByproduct(check, change);
    };
    return compare({ kind: "files", tree: before, restsOn }, filesAt(repo.evidenceStore, after));
  };
  const holds = (check: NamedCheck, receipt: Receipt, tree: Tree) =>
    compareFor(check, receipt.behind, receipt.tree, tree).status === "current";
  const receiptOn: Judge["receiptOn"] = (check, tree) =>
    ownReceipts(check).find((each) => hasVerdict(each) && each.disturbed.length === 0 && holds(check, each, tree));

  function standingOf(check: NamedCheck): Standing {
    if (check.doubt) return { check, status: "unknown", changed: [] };
    // With a mistyped pattern, a receipt would never go stale.
    if (check.inputs.length > 0 && !present.some(coveredBy(coverageOf(check, []))))
      return { check, status: "unknown", because: "uncovered", changed: [] };

    const latest = ownReceipts(check).find(hasVerdict);
    const partial = partialSince(repo.evidenceStore, check.name, latest?.startedAt ?? 0);
    const current = receiptOn(check, present.tree);
    if (current) return { check, status: statusOf(current), receipt: current, changed: [], partial };

    const receipt = latest ?? everyReceipt(check).find(hasVerdict);
    if (!receipt) return { check, status: "missing", changed: [], partial };
    if (!latest) return { check, status: "stale", because: "redefined", receipt, changed: [], partial };

    const freshness = compareFor(check, receipt.behind, receipt.tree, present.tree);
    // A receipt whose files are no longer known proves nothing, and a new run mends that.
    if (freshness.status === "unknown") return { check, status: "stale", receipt, changed: [], partial };
    if (freshness.status === "stale") return { check, status: "stale", receipt, changed: freshness.files, partial };
    return { check, status: "stale", because: "disturbed", receipt, changed: receipt.disturbed, partial };
  }

  return { standingOf, receiptsOf: ownReceipts, receiptOn, compareFor };
}

function statusOf({ outcome }: Receipt): Status {
  return outcome === "passed" || outcome === "blocked" ? outcome : "failed";
}
