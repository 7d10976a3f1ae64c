import { resolve } from "node:path";
import { oneWayDigest } from "../basis/digest.ts";
import type { Range } from "../basis/ranges.ts";
import { ABSENT, showsLine, type Version } from "../basis/version.ts";
import { headOf } from "../evidence/stop/start.ts";
import { messageOf } from "../text/errors.ts";
import { plain } from "../text/plain.ts";
import { redact } from "../text/secrets.ts";
import { pathInside } from "./cite.ts";
import { type Actor, type Fact, REVIEW_PREFIX } from "./fact.ts";
import { placeOf, readInside } from "./lines.ts";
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

/** The lines that a reviewer saw. */
interface Anchor {
  readonly version: Version;
  readonly range?: Range;
  readonly commit: string | null;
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

/** Takes the lines from the reviewed commit if git has it, or else from the review's quote, or else from the file. */
function anchorFinder(factStore: FactStore): (remark: Remark, path: string) => Anchor {
  const { repo, workspace } = factStore;
  const git = workspace.git(repo.worktree.root);
  const head = headOf(repo) ?? null;
  const commits = new Map<string, string | undefined>();
  const versions = new Map<string, Version>();

  function versionAt(commit: string | undefined, path: string): Version {
    const key = `${commit} ${path}`;
    const file = `${repo.worktree.root}/${path}`;
    const version =
      versions.get(key) ??
      (commit === undefined
        ? (readInside(factStore, path)?.version ?? ABSENT)
        : workspace.versionAt(file, git.contents([{ commit, file }])[0]));
    versions.set(key, version);
    return version;
  }

  return ({ lines, commit: named, quoted }, path) => {
    if (named !== undefined && !commits.has(named)) commits.set(named, git.commitOf(named));
    const commit = commits.get(named ?? "");
    const has = ({ hash, lines: all }: Version) => hash !== ABSENT.hash && (lines?.to ?? 0) <= all.length;
    if (commit !== undefined && has(versionAt(commit, path)))
      return { version: versionAt(commit, path), range: lines, commit };

    const present = versionAt(undefined, path);
    if (lines && quoted?.length) {
      const range = findQuote(present, quoted, lines.from);
      // The lines have changed already, so a version that has only them stands for what the reviewer saw.
      const seen = () =>
        workspace.versionAt(
          `${repo.worktree.root}/${path}`,
          `${"\n".repeat(Math.min(lines.from, MAX_LINE) - 1)}${quoted.join("\n")}\n`,
        );
      const from = Math.min(lines.from, MAX_LINE);
      return range
        ? { version: present, range, commit: head }
        : { version: seen(), range: { from, to: from + quoted.length - 1 }, commit: head };
    }
    if (!has(present))
      throw new Error(
        present.hash === ABSENT.hash ? "there is no such file" : `the file has only ${present.lines.length} lines`,
      );
    return { version: present, range: lines, commit: head };
  };
}

const MAX_LINE = 200_000;

/** At the line where it was, or else where it stands just once. */
function findQuote({ lines }: Version, quoted: readonly string[], line: number): Range | undefined {
  const isAt = (from: number) => quoted.every((text, index) => showsLine(text, lines[from - 1 + index] ?? "\0"));
  const places = isAt(line) ? [line] : lines.map((_, index) => index + 1).filter(isAt);
  const [from] = places;
  return from !== undefined && places.length === 1 ? { from, to: from + quoted.length - 1 } : undefined;
}
