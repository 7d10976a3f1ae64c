/** What a check rests on whatever its inputs say: its scripts and configs, and the prose that it may read. */
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { idOf } from "../../tree/listings.ts";
import { AT_ANY_DEPTH } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { filesBehind } from "../project/behind.ts";
import { proseNamedInCode } from "../project/prose-names.ts";
import { proseReadByTools } from "../project/prose-tools.ts";

/** The prose that the code named when a check last ran. */
interface NamedProse {
  readonly version: 1;
  readonly tree: string;
  readonly names: readonly string[];
}

const FILE = "named-prose.json";

/** As `init` writes it. Any other pattern leaves its files out whatever reads them. */
const UNREAD_PROSE = /^!\/.*\.(md|rst)$/;

/**
 * For a receipt. Code that starts to read prose is itself a change to the inputs, so a list that is right for the
 * files of a run is right for as long as its receipt holds.
 */
export function behindRun(repo: Repo, check: Check, present: Scan): string[] {
  if (check.inputs.length === 0) return [];

  return behindWith(repo, check, () => {
    const { evidenceStore, worktree, deadline } = repo;
    const tree = idOf(present.tree);
    const kept = evidenceStore.readRecord<NamedProse>(FILE, 1);
    if (kept?.tree === tree) return kept.names;

    const named: NamedProse = { version: 1, tree, names: proseNamedInCode(worktree.root, deadline) };
    evidenceStore.writeRecord(FILE, named);
    return named.names;
  });
}

/** For telling whether a change concerns a check. It does not search the code, and so can prove nothing. */
export function behindNow(repo: Repo, check: Check): string[] {
  return behindWith(repo, check, () => repo.evidenceStore.readRecord<NamedProse>(FILE, 1)?.names ?? []);
}

function behindWith({ worktree }: Repo, check: Check, namedInCode: () => readonly string[]): string[] {
  const files = filesOnDisk(worktree.root);
  const behind = filesBehind(check, files);
  if (!check.inputs.some((pattern) => UNREAD_PROSE.test(pattern))) return behind;

  const names = new Set([...proseReadByTools(check, files), ...namedInCode()]);
  return [...behind, ...[...names].map((name) => AT_ANY_DEPTH + name)];
}
