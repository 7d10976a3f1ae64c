import { resolve } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { messageOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { anchorFinder } from "./anchor.ts";
import { pathInside } from "./cite.ts";
import { type Actor, DISMISSAL, type Fact, isDismissed, REVIEW_PREFIX } from "./fact.ts";
import { placeOf } from "./lines.ts";
import { DEFAULT_CONFIDENCE, keepFact, MAX_CLAIM } from "./record.ts";
import { factsAbout, insertValidation, validationsOf } from "./records.ts";
import type { Remark, Review } from "./reviews/read.ts";
import type { FactStore } from "./store.ts";

export interface Imported {
  readonly added: readonly Fact[];
  /** Those that an earlier import brought in. */
  readonly known: readonly Fact[];
  /** Those of an earlier import whose threads have been resolved since. */
  readonly resolved: readonly Fact[];
  /** Remarks that are no findings. */
  readonly settled: Review["skipped"];
  readonly unplaced: Review["skipped"];
}

/** Records each remark as a fact on the lines that it is about, once however often it is imported. */
export function importRemarks(factStore: FactStore, remarks: readonly Remark[], creator: Actor): Imported {
  const { database, repo } = factStore;
  const anchorOf = anchorFinder(factStore);
  const added: Fact[] = [];
  const known: Fact[] = [];
  const resolved: Fact[] = [];
  const settled: { where: string; reason: string }[] = [];
  const unplaced: { where: string; reason: string }[] = [];
  const isOpen = (fact: Fact) => !isDismissed(fact, validationsOf(database, fact.id));

  // All is found before the lock is taken.
  const found = remarks.flatMap((remark) => {
    const where = placeOf(remark.path, remark.lines);
    try {
      if (remark.text.length > MAX_CLAIM) throw new Error(`it has more than ${MAX_CLAIM} characters`);

      const path = pathInside(factStore, resolve(repo.worktree.root, remark.path));
      const subject = subjectOf(remark, path);
      const earlier = factsAbout(database, subject);
      const open = earlier.filter(isOpen);

      // An export that does not say whether a thread is resolved does not reopen it.
      if (remark.isResolved ?? (earlier.length > 0 && open.length === 0)) {
        resolved.push(...open);
        settled.push({ where, reason: "its thread is resolved" });
        return [];
      }

      known.push(...open.slice(0, 1));
      return open.length > 0 ? [] : [{ remark, path, subject, anchor: anchorOf(remark, path) }];
    } catch (error) {
      unplaced.push({ where, reason: messageOf(error).replace(/\.$/, "") });
      return [];
    }
  });

  database.transaction(() => {
    for (const fact of resolved)
      if (isOpen(fact)) insertValidation(database, fact.id, { by: creator, at: Date.now(), confidence: DISMISSAL });

    for (const { remark, path, subject, anchor } of found) {
      const { version, range, commit } = anchor;
      const fields = {
        subject,
        claim: redact(remark.text),
        confidence: DEFAULT_CONFIDENCE,
        creator,
        commit,
        review: { author: remark.author },
      };
      const evidence = [{ kind: "lines", path, range, version: version.hash } as const];
      if (!factsAbout(database, subject).some(isOpen))
        added.push(keepFact(factStore, fields, { evidence, versions: [version] }));
    }
  });
  return { added, known, resolved, settled, unplaced };
}

function subjectOf({ key, lines, text }: Remark, path: string): string {
  const name = oneWayDigest(JSON.stringify([path, key ?? lines, text]))
    .replace(/[\W_]/g, "")
    .toLowerCase();
  return `${REVIEW_PREFIX}${plain(path, 250)}#${name.slice(0, 8)}`;
}
