/** What a check rests on whatever its inputs say: its scripts and configs, and the prose that it may read. */
import { digest } from "../../basis/digest.ts";
import type { Check } from "../../config/config.ts";
import { filesOnDisk } from "../../tree/content.ts";
import { idOf } from "../../tree/listings.ts";
import { AT_ANY_DEPTH } from "../../tree/patterns.ts";
import type { Repo } from "../../tree/repo.ts";
import type { Scan } from "../../tree/scan.ts";
import { filesBehind } from "../project/behind.ts";
import { unique } from "../project/files.ts";
import { proseNamedInCode } from "../project/prose-names.ts";
import { proseReadByTools } from "../project/prose-tools.ts";

/** Patterns for the names of prose, as they were found on some files. */
interface NamedProse {
  readonly version: 1;
  readonly tree: string;
  readonly names: readonly string[];
}

const CODE_FILE = "named-prose/code.json";
const fileOf = ({ name }: Check) => `named-prose/${digest(name)}.json`;

/** As `init` writes it. Any other pattern leaves its files out whatever reads them. */
const UNREAD_PROSE = /^!\/.*\.(md|rst)$/;

/**
 * For a receipt. Code that starts to read prose is itself a change to the inputs, so a list that is right for the
 * files of a run is right for as long as its receipt holds.
 */
export function behindRun(repo: Repo, check: Check, present: Scan): string[] {
  if (check.inputs.length === 0) return [];
  if (!leavesOutProse(check)) return behindWith(repo, check, []);

  const { evidenceStore, worktree, deadline } = repo;
  const tree = idOf(present.tree);
  const kept = evidenceStore.readRecord<NamedProse>(CODE_FILE, 1);
  const inCode = kept?.tree === tree ? kept.names : proseNamedInCode(worktree.root, deadline);
  const names = unique([...inCode, ...proseReadByTools(check, filesOnDisk(worktree.root))]);

  const keep = (file: string, named: NamedProse) => evidenceStore.writeRecord(file, named);
  keep(CODE_FILE, { version: 1, tree, names: inCode });
  keep(fileOf(check), { version: 1, tree, names });
  return behindWith(repo, check, names);
}

/** For telling whether a change concerns a check. Its prose is that of the latest run, so it can prove nothing. */
export function behindNow(repo: Repo, check: Check): string[] {
  const kept = leavesOutProse(check) ? repo.evidenceStore.readRecord<NamedProse>(fileOf(check), 1) : undefined;
  return behindWith(repo, check, kept?.names ?? []);
}

function leavesOutProse({ inputs }: Check): boolean {
  return inputs.some((pattern) => UNREAD_PROSE.test(pattern));
}

function behindWith({ worktree }: Repo, check: Check, names: readonly string[]): string[] {
  return [...filesBehind(check, filesOnDisk(worktree.root)), ...names.map((name) => AT_ANY_DEPTH + name)];
}
