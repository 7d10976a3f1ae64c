import { resolve } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import { messageOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { anchorFinder } from "./anchor.ts";
import { pathInside } from "./cite.ts";
import { type Actor, type Fact, REVIEW_PREFIX } from "./fact.ts";
import { placeOf } from "./lines.ts";
import { DEFAULT_CONFIDENCE, keepFact, MAX_CLAIM } from "./record.ts";
import { factsAbout } from "./records.ts";
import type { Remark } from "./reviews/read.ts";
import type { FactStore } from "./store.ts";

export interface Imported {
  readonly added: readonly Fact[];
  /** Those that an earlier import brought in. */
  readonly known: readonly Fact[];
  readonly skipped: readonly { readonly where: string; readonly reason: string }[];
}

/** Records each remark as a fact on the lines that it is about, once however often it is imported. */
export function importRemarks(factStore: FactStore, remarks: readonly Remark[], creator: Actor): Imported {
  const { database, repo } = factStore;
  const anchorOf = anchorFinder(factStore);
  const added: Fact[] = [];
  const known: Fact[] = [];
  const skipped: { where: string; reason: string }[] = [];

  // All is found before the lock is taken.
  const found = remarks.flatMap((remark) => {
    try {
      if (remark.text.length > MAX_CLAIM) throw new Error(`it has more than ${MAX_CLAIM} characters`);

      const path = pathInside(factStore, resolve(repo.worktree.root, remark.path));
      const key = oneWayDigest(JSON.stringify([path, remark.key ?? remark.lines, remark.text]))
        .replace(/[\W_]/g, "")
        .toLowerCase();
      const subject = `${REVIEW_PREFIX}${plain(path, 250)}#${key.slice(0, 8)}`;
      const [earlier] = factsAbout(database, subject);
      if (earlier) known.push(earlier);
      return earlier ? [] : [{ remark, path, subject, anchor: anchorOf(remark, path) }];
    } catch (error) {
      skipped.push({
        where: placeOf(remark.path, remark.lines),
        reason: messageOf(error).replace(/\.$/, ""),
      });
      return [];
    }
  });

  database.transaction(() => {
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
      if (factsAbout(database, subject).length === 0)
        added.push(keepFact(factStore, fields, { evidence, versions: [version] }));
    }
  });
  return { added, known, skipped };
}
